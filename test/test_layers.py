"""Imports point one way."""

import ast

import pytest

from support import ROOT

PACKAGE = ROOT / "gridplan_ros"

# From the lowest up. A module may import from its own layer, and from those before it.
LAYERS = [
    "errors",
    "base",
    "parameters",
    "maps",
    "costmap",
    "paths",
    "robots",
    "guide",
    "search",
    "search.grid",
    "search.lattice",
    "arguments",
    "fleet",
    "planner",
    "trip",
    "compiling",
    "__init__",
    "nav2",
    "world",
    "bags",
    "ros",
    "reports",
    "replay",
    "gridplan_benchmarks",
    "gridplan_training",
    "commands",
    "cli",
]


def layer_of(module):
    name = module.removeprefix("gridplan_ros.")
    layers = [layer for layer in LAYERS if f"{name}.".startswith(f"{layer}.")]
    return LAYERS.index(layers[-1] if layers else "__init__")


def imported_by(file):
    """Also within functions."""
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{each.name}" for each in node.names)
        elif isinstance(node, ast.Import):
            yield from (each.name for each in node.names)


def test_every_room_has_a_layer():
    rooms = {file.relative_to(PACKAGE).parts[0] for file in PACKAGE.rglob("*.py")}
    assert {room.removesuffix(".py") for room in rooms} <= set(LAYERS)


@pytest.mark.parametrize("layer", [name for name in LAYERS if not name.startswith("gridplan_")])
def test_no_module_imports_from_a_higher_layer(layer):
    modules = {
        ".".join(file.relative_to(PACKAGE).with_suffix("").parts): file
        for file in PACKAGE.rglob("*.py")
    }
    own = [file for name, file in modules.items() if LAYERS[layer_of(name)] == layer]
    imported = {name for file in own for name in imported_by(file) if name.startswith("gridplan_")}
    assert own
    assert not [name for name in imported if layer_of(name) > LAYERS.index(layer)]
