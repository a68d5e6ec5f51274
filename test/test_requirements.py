"""The lock and the least versions cover everything that is installed."""

from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from support import ROOT

FOLDER = ROOT / "requirements"
LOCK = FOLDER / "lock.txt"


def requirements_in(file: Path) -> list[Requirement]:
    """An option or a path in the file is an error."""
    return [Requirement(line) for line in file.read_text().splitlines() if line[0] != "#"]


@pytest.mark.parametrize("python", ["3.10", "3.11", "3.12"])
def test_the_lock_has_one_allowed_version_of_each_requirement(python: str) -> None:
    environment = {"python_version": python, "python_full_version": f"{python}.0"}
    pins = [
        (canonicalize_name(pin.name), str(pin.specifier).removeprefix("=="))
        for pin in requirements_in(LOCK)
        if pin.marker is None or pin.marker.evaluate(environment)
    ]
    for file in set(FOLDER.glob("*.txt")) - {LOCK}:
        for wanted in requirements_in(file):
            versions = [version for name, version in pins if name == canonicalize_name(wanted.name)]
            allowed = [version in wanted.specifier for version in versions]
            assert allowed == [True], f"{wanted} is locked at {versions}: run `make lock UPGRADE=`"


def test_the_lock_names_no_address() -> None:
    assert "/" not in LOCK.read_text()


def test_every_runtime_requirement_has_a_least_version() -> None:
    for wanted in requirements_in(FOLDER / "runtime.txt"):
        assert ">=" in str(wanted.specifier), wanted
