"""The names that the packages export."""

import pkgutil
from importlib import import_module

import pytest

import gridplan_ros


@pytest.mark.parametrize("name", ["gridplan_ros", "gridplan_ros.replay"])
def test_no_submodule_shadows_an_exported_name(name):
    package = import_module(name)
    submodules = {found.name for found in pkgutil.iter_modules(package.__path__)}
    assert not submodules & set(package.__all__)


@pytest.mark.parametrize("name", gridplan_ros.__all__)
def test_an_exported_name_is_the_class_or_function_of_that_name(name):
    assert getattr(gridplan_ros, name).__name__ == name
