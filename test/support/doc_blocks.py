"""The fenced blocks of the README and the docs, and the commands in a shell block."""

import re
import shutil
import subprocess
import textwrap
from typing import NamedTuple

from support import ROOT

FENCED = re.compile(r"^ *(`{3,}|~{3,}) *(\S*)[^\n]*\n(.*?)^ *\1 *$", re.MULTILINE | re.DOTALL)
FENCE = re.compile(r"^[ >]*(```|~~~)", re.MULTILINE)

# With no PATH, bash hands every command to this function, with its words expanded.
RECORDER = r"""
exec 3>&1
command_not_found_handle() { printf '%s\0' "$@" >&3; printf '\n\0' >&3; }
enable -n cd source . export
PATH=/no/such/folder
"""


class Block(NamedTuple):
    page: str
    line: int  # of its first fence
    language: str
    text: str

    def __str__(self):
        return f"{self.page}:{self.line}"


def blocks_in(page, text):
    blocks = [
        Block(page, text.count("\n", 0, found.start()) + 1, found[2], textwrap.dedent(found[3]))
        for found in FENCED.finditer(text)
    ]
    assert len(FENCE.findall(text)) == 2 * len(blocks), f"{page} has a fence that is not understood"
    return blocks


def all_blocks():
    files = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
    pages = {str(file.relative_to(ROOT)): file.read_text("utf-8") for file in files}
    return [block for page, text in pages.items() for block in blocks_in(page, text)]


def commands_in(block):
    """The words of each command, as bash would pass them in the working directory."""
    bash = [shutil.which("bash"), "-euc", RECORDER + block.text]
    printed = subprocess.run(bash, stdout=subprocess.PIPE, text=True, check=True).stdout
    return [command.split("\0") for command in printed.split("\0\n\0")[:-1]]
