"""Tests that download a model. Pytest runs this file only when it is named. Run it alone."""

from pathlib import Path

import pytest

from gridplan_ros.cli import main


@pytest.fixture
def inception() -> None:
    """Overrides the stand-in of conftest.py."""


def test_paper_b_reproduces_with_inceptions_features(tmp_path: Path) -> None:
    assert main(["reproduce", "b", "--quick", "--runs", str(tmp_path)]) == 0
    tables = (tmp_path / "paper-b-quick" / "tables.md").read_text()
    (control,) = (row for row in tables.splitlines() if "control:" in row)
    ofid = float(control.split("|")[2])
    assert ofid == pytest.approx(123, rel=0.2)  # some processors compute in bfloat16
