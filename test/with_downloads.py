"""Tests that download a model. Pytest runs this file only when it is named, as CI does."""

from pathlib import Path

from gridplan_ros.cli import main


def test_paper_b_reproduces_with_inceptions_features(tmp_path: Path) -> None:
    assert main(["reproduce", "b", "--quick", "--runs", str(tmp_path)]) == 0
    tables = (tmp_path / "paper-b-quick" / "tables.md").read_text()
    (control,) = (row for row in tables.splitlines() if "control:" in row)
    distance = float(control.split("|")[2])
    assert distance > 0  # the features tell a picture with a path from one without
