# Both commands set up .venv first. They use a sourced ROS if there is one, and wheels otherwise.
PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check
MADE := .venv/made-$(or $(ROS_DISTRO),wheels)

# With pytest's plugins off, a sourced ROS cannot add its own.
export PYTEST_DISABLE_PLUGIN_AUTOLOAD := 1

.PHONY: demo test

demo: $(MADE)
	$(BIN)/python examples/demo.py demo.png

test: $(MADE)-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/python -m pytest -q

$(MADE): setup.py requirements/runtime.txt requirements/ros-wheels.txt
	$(PYTHON) -m venv --clear $(if $(ROS_DISTRO),--system-site-packages) .venv
	touch .venv/COLCON_IGNORE
	$(PIP) -e . $(if $(ROS_DISTRO),,-r requirements/ros-wheels.txt)
	touch $@

$(MADE)-test: $(MADE) $(wildcard requirements/* test/interfaces/*.py test/interfaces/*/*/*)
	$(PIP) -e '.[train,bench]' -r requirements/test.txt
ifndef ROS_DISTRO
	$(PIP) -r requirements/ros-generators.txt
	$(BIN)/python test/interfaces/build.py
endif
	touch $@
