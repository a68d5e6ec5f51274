"""Running a command of the docs, at its smallest if it would take minutes."""

import ast
import os
import re
import runpy
import shutil
import sys
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from unittest import mock

import pytest

from gridplan_ros.cli import TRAINING_MODULES, main
from support import ROOT

# By a command's first words, the flags that are appended to it, or given these values.
SMALLEST = {
    "gridplan bench": "--queries 2",
    "gridplan tune": "--steps 2 --workers 1",
    "gridplan train": "--quick",
    "gridplan reproduce": "--quick",
    "python -m gridplan_training.guides.score": "--queries 2",
    "python -m gridplan_training.vehicles.score": "--queries 2 --robots car",
    "ros2 run gridplan_ros nav2_bench": "--paths 1 --queries 1 --seconds 0 --drives 0",
}
OUTPUT_FLAGS = ("-o", "--output", "--csv", "--html", "--plot", "--bag-out")


def at_its_smallest(words):
    words = list(words)
    for start, flags in SMALLEST.items():
        if words[: len(start.split())] != start.split():
            continue
        for flag, *values in map(str.split, re.split(r" (?=--)", flags)):
            at = words.index(flag) if flag in words else len(words)
            words[at : at + 1 + len(values)] = [flag, *values]
    return words


def run(words):
    """It fails for a command that it does not know, and skips one that lacks ROS or torch."""
    words = at_its_smallest(words)
    match words:
        case ["gridplan", *arguments]:
            if arguments[0] in ("tune", "train", "reproduce"):
                _need_training()
            assert main(arguments) == 0, words
        case ["python", "-m", module, *arguments]:
            if module.startswith("gridplan_training"):
                _need_training()
            with mock.patch.object(sys, "argv", [module, *arguments]):
                runpy.run_module(module, run_name="__main__")
        case ["pip", "install", wanted]:
            assert wanted in [".", *(f".[{extra}]" for extra in _extras())]
        case ["make", target]:
            assert re.search(f"^{target}:", (ROOT / "Makefile").read_text(), re.MULTILINE)
        case ["ros2", *_]:
            if not (shutil.which("ros2") and shutil.which("colcon") and os.getenv("ROS_DISTRO")):
                pytest.skip("its ros2 commands need a sourced ROS; any others have run")
            from support.doc_ros import run_ros

            run_ros(words)
        case _:
            pytest.fail(f"support/doc_commands.py does not know how to run {words}")
    for flag, file in pairwise(words):
        assert flag not in OUTPUT_FLAGS or Path(file).stat().st_size, file


def _need_training():
    for module in ("gridplan_training", *TRAINING_MODULES):
        if not find_spec(module):
            pytest.skip(f"its commands that train need {module}; any others have run")


def _extras():
    nodes = ast.walk(ast.parse((ROOT / "setup.py").read_text()))
    (extras,) = (node.value for node in nodes if getattr(node, "arg", "") == "extras_require")
    return [key.value for key in extras.keys]
