# The legs of CI, longest first. They are independent, so make can run them side by side.
.PHONY: all locked least newest workspace

all: locked least newest workspace

locked:
	$(MAKE) test
	$(MAKE) demo
	.venv/bin/python -m pytest -q test/with_downloads.py

least:
	.ci/versions 3.10 least --disable-warnings  # old libraries make deprecated calls to new ones

newest:
	.ci/versions 3.12 newest

workspace:
	.ci/workspace
