# demo and test set up .venv first. They use a sourced ROS if there is one, and wheels otherwise.
PYTHON ?= python3
BIN := .venv/bin
LOCK := requirements/lock.txt
MADE := .venv/made-$(or $(ROS_DISTRO),wheels)
UV := build/uv/bin/uv

# As constraints, the lock pins only what is needed: a CPU build of torch brings no CUDA libraries.
# Set in the environment, it also pins the tools that pip builds packages with.
PIP := PIP_CONSTRAINT=$(LOCK) PIP_BUILD_CONSTRAINT=$(LOCK) \
	$(BIN)/pip install --quiet --disable-pip-version-check

# With pytest's plugins off, a sourced ROS cannot add its own.
export PYTEST_DISABLE_PLUGIN_AUTOLOAD := 1

.PHONY: demo test venv lock

demo: $(MADE)
	$(BIN)/python examples/demo.py demo.png

test: venv
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
ifneq ($(ROS_DISTRO),humble)  # its Python, 3.10, has no NumPy with the annotations that we rely on
	$(BIN)/mypy
endif
	HF_HUB_OFFLINE=1 $(BIN)/python -m pytest -q

venv: $(MADE)-test

UPGRADE ?= --upgrade
lock: $(UV)
	$(UV) pip compile --quiet $(UPGRADE) --universal --python-version 3.10 --all-extras \
		--no-annotate --custom-compile-command 'make lock' --output-file $(LOCK) \
		setup.py $(filter-out $(LOCK),$(wildcard requirements/*.txt))

$(MADE): setup.py $(LOCK) requirements/runtime.txt requirements/ros-wheels.txt
	$(PYTHON) -m venv --clear $(if $(ROS_DISTRO),--system-site-packages) .venv
	touch .venv/COLCON_IGNORE
	$(PIP) -e . $(if $(ROS_DISTRO),,-r requirements/ros-wheels.txt)
	touch $@

$(MADE)-test: $(MADE) $(wildcard requirements/* test/interfaces/*.py test/interfaces/*/*/*)
	$(PIP) -e '.[train,bench]' -r requirements/test.txt -r requirements/dev.txt
ifndef ROS_DISTRO
	$(PIP) -r requirements/ros-generators.txt
	$(BIN)/python test/interfaces/build.py
endif
	touch $@

$(UV):
	$(PYTHON) -m venv build/uv
	build/uv/bin/pip install --quiet --disable-pip-version-check uv==0.14.0
