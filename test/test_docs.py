"""Every fenced block of the README and the docs, in a folder like the checkout.

Installing is left to .ci/run. Here `make` and `pip install` only have to name what exists, and the
README's steps for a workspace only have to be valid shell.
"""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image

from gridplan_ros import NoPath, Planner
from gridplan_ros.nav2.block import Block as PluginBlock
from gridplan_ros.nav2.parameters_file import with_our_planner
from gridplan_ros.reports.csv_files import read_queries, read_stations
from support import OFFICE, ROOT, room
from support.doc_blocks import all_blocks, blocks_in, commands_in
from support.doc_commands import run

BLOCKS = all_blocks()
SHELL = ("sh", "bash")
LANGUAGES = ("python", *SHELL, "csv", "yaml", "text")

# What the docs call a reader's own files.
OWN_MAPS = "my_site ground_floor first_floor warehouse depot tb3_sandbox".split()
OWN_BAGS = "my_bag", "night_run"
FOLDERS_OF_MAPS = "MAPS", "MAPS..."


def written_in(*languages):
    return [block for block in BLOCKS if block.language in languages]


def each(*languages):
    return pytest.mark.parametrize("block", written_in(*languages), ids=str)


def write_yard(folder):
    """A small site for a vehicle, on a map that is large enough for a guide."""
    pixels = np.zeros((130, 130), np.uint8)
    pixels[2:80, 2:125] = 254
    pixels[:50, 60] = 0
    Image.fromarray(pixels).save(folder / "site.png")
    settings = yaml.safe_load(OFFICE.read_text()) | {"image": "site.png", "resolution": 0.1}
    (folder / "site.yaml").write_text(yaml.safe_dump(settings))


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for folder in (".", *FOLDERS_OF_MAPS):
        (tmp_path / folder).mkdir(exist_ok=True)
        shutil.copy(OFFICE.with_suffix(".png"), tmp_path / folder)
        for name in OWN_MAPS if folder == "." else ["office"]:
            shutil.copy(OFFICE, tmp_path / folder / f"{name}.yaml")
    for name in OWN_BAGS:
        shutil.copytree(OFFICE.with_name("office_run"), tmp_path / name)
    write_yard(tmp_path)
    monkeypatch.chdir(tmp_path)
    # `gridplan tune` ends with a comparison, whose size has no flag.
    monkeypatch.setattr("gridplan_benchmarks.tuning.FRESH_QUERIES", 3)
    monkeypatch.setattr("gridplan_benchmarks.vehicle_tuning.FRESH_QUERIES", 3)
    return tmp_path


def test_every_block_is_in_a_language_that_is_tested():
    assert {block.language for block in BLOCKS} >= {"python", "sh", "csv", "yaml"}
    assert [str(block) for block in BLOCKS if block.language not in LANGUAGES] == []


def test_blocks_are_found_in_lists_and_under_either_fence():
    page = "- a\n  ```sh\n  b 'c d' \\\n    e  # f\n  g\n  ```\n\n~~~python title\nh\n~~~\n"
    shell, python = blocks_in("page", page)
    assert commands_in(shell) == [["b", "c d", "e"], ["g"]]
    assert python == ("page", 8, "python", "h\n")
    with pytest.raises(AssertionError, match="not understood"):
        blocks_in("page", page + "```sh\nnever closed\n")


@pytest.mark.parametrize("page", sorted({block.page for block in written_in("python")}))
def test_a_page_s_python_runs_in_order(page, scratch):
    namespace = {"__name__": "__main__"}
    for block in written_in("python"):
        if block.page == page:
            exec(compile("\n" * block.line + block.text, ROOT / page, "exec"), namespace)
    assert any(isinstance(value, Planner) for value in namespace.values())


@each(*SHELL)
def test_shell(block, scratch):
    if "colcon build" in block.text and block.page == "README.md":
        assert subprocess.run(["bash", "-nc", block.text]).returncode == 0
        return
    tables = [b for b in written_in("csv") if b.page == block.page and b.line < block.line]
    if tables and (name := re.search(r"\S+\.csv", block.text)):
        Path(name[0]).write_text(tables[-1].text)
    commands = commands_in(block)
    assert commands
    for words in commands:  # one that is skipped ends the block, as the next may need its output
        run(words)


@each("csv")
def test_csv(block, tmp_path):
    (tmp_path / "table.csv").write_text(block.text)
    read = read_queries if "start_x" in block.text else read_stations
    names = [line.split(",")[0] for line in block.text.splitlines()[1:]]
    assert [row.name for row in read(tmp_path / "table.csv")] == names


@each("yaml")
def test_yaml_is_nav2_s_and_every_setting_has_an_effect(block, tmp_path):
    (tmp_path / "nav2.yaml").write_text(block.text)
    written = yaml.safe_load(block.text)["planner_server"]["ros__parameters"]
    loaded = yaml.safe_load(with_our_planner(tmp_path / "nav2.yaml", {}))
    server = loaded["planner_server"]["ros__parameters"]
    assert server["planner_plugins"]
    for name in server["planner_plugins"]:
        assert written[name].items() <= server[name].items()
        assert PluginBlock.of(server[name]).ignored == []


def no_path_message():
    with pytest.raises(NoPath) as caught:
        Planner(room(10, 6, (5, 0, 5.1, 4), (5, 4.4, 5.1, 6))).plan((1, 1), (9, 1))
    return f"NoPath: {caught.value}"


OUTPUTS = {"NoPath:": no_path_message}  # by a sample's first word


@each("text")
def test_sample_output_is_real(block):
    words = block.text.split()
    assert words == OUTPUTS[words[0]]().split()
