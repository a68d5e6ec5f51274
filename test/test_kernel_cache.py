"""The cache of compiled kernels, in a copy of the package and for a user bound by permissions."""

import os
import shutil
import subprocess
import sys

import pytest

from gridplan_ros import warm_up
from gridplan_ros.base import kernel_cache
from gridplan_ros.base.jit import files_used
from support import ROOT

# Root writes to any folder, unless it gives that right up.
AS_A_USER = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
SUMS = """
from gridplan_ros.base.jit import announcing, kernel
from gridplan_ros.between import FACTOR

@kernel
def times(x): return FACTOR * x

@kernel
def plus(x): return FACTOR + x

def show(function, x):
    with announcing(lambda: print("compiled", end=" ")):
        print(function(x), end=" ")
"""


class Install:
    def __init__(self, folder):
        self.folder, self.cache, self.home = folder / "site", folder / "cache", folder / "home"
        self.package = self.folder / "gridplan_ros"
        left_out = shutil.ignore_patterns("__pycache__", "*pix2pix.onnx")
        shutil.copytree(ROOT / "gridplan_ros", self.package, ignore=left_out)
        self.cache.mkdir()
        self.home.mkdir()

    def run(self, program):
        places = {"NUMBA_CACHE_DIR": self.cache, "XDG_CACHE_HOME": self.home}
        command = [*(AS_A_USER if os.geteuid() == 0 else []), sys.executable, "-c", program]
        done = subprocess.run(
            command, cwd=self.folder, env=os.environ | places, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def sums(self, calls="show(times, 21)"):
        return self.run(f"from gridplan_ros.sums import *; {calls}")


def make_read_only(*folders):
    subprocess.run(["chmod", "-R", "a-w", *folders], check=True)


@pytest.fixture
def copy(tmp_path):
    if os.geteuid() == 0:
        if not shutil.which("setpriv") or subprocess.run([*AS_A_USER, "true"]).returncode:
            pytest.skip("root cannot give up its right to write everywhere")
    yield Install(tmp_path)
    subprocess.run(["chmod", "-R", "u+w", tmp_path], check=True)


@pytest.fixture
def install(copy):
    (copy.package / "sums.py").write_text(SUMS)
    (copy.package / "between.py").write_text("from gridplan_ros.maps.factor import (\n FACTOR,\n)")
    (copy.package / "maps" / "factor.py").write_text("FACTOR = 2")
    assert copy.sums() == "compiled 42"
    return copy


def test_what_a_read_only_cache_lacks_is_compiled_once(install):
    make_read_only(install.cache, install.folder)
    calls = "show(times, 21); show(times, 0.5); show(plus, 1)"
    assert install.sums(calls) == "42 compiled 1.0 compiled 3"
    assert install.sums(calls) == "42 1.0 3"


def test_a_cache_is_used_where_nothing_is_writable(install):
    make_read_only(install.cache, install.folder, install.home)
    for _ in range(2):
        assert install.sums("show(times, 21); show(plus, 1)") == "42 compiled 3"


def test_kernels_cached_in_the_install_serve_another_user(install):
    usable, install.cache = install.cache, install.package / "sums.py"
    assert install.sums("show(plus, 1)") == "compiled 3"
    make_read_only(install.folder)
    install.cache = usable
    assert install.sums("show(plus, 1)") == "3"


def test_a_cache_outlives_the_place_and_the_dates_of_its_sources(install):
    os.utime(install.package / "sums.py", (0, 0))
    install.folder = install.folder.rename(install.folder.with_name("moved"))
    assert install.sums() == "42"


@pytest.mark.parametrize("share, is_writable", [(0, True), (0.5, False)])
def test_an_empty_or_cut_file_costs_one_compilation(install, share, is_writable):
    (file,) = install.cache.iterdir()
    os.truncate(file, int(share * file.stat().st_size))
    if not is_writable:
        make_read_only(install.cache)
    assert [install.sums(), install.sums()] == ["compiled 42", "42"]


def test_only_a_change_to_what_a_kernel_imports_compiles_it_again(install):
    (install.package / "cli.py").write_text("OTHER = 1")
    assert install.sums() == "42"
    (install.package / "maps" / "factor.py").write_text("FACTOR = 3")
    assert install.sums() == "compiled 63"


def test_the_planner_compiles_only_what_a_read_only_cache_lacks(copy):
    warm_up(str, vehicles=True)
    for name in filter(kernel_cache.holds, files_used()):
        (copy.cache / name).write_bytes(next(kernel_cache.copies(name)))
    start = (
        "from gridplan_ros.base import jit; import gridplan_ros.compiling.warm_up as compiling; "
        "compiling.compile_vehicles(print); "
    )
    loaded = "print(len(jit.files_used()))"
    assert copy.run("import gridplan_ros; gridplan_ros.warm_up(print, vehicles=True)") == ""
    make_read_only(copy.cache, copy.folder, copy.home)
    assert copy.run(start + loaded) == "0"

    (listed,) = copy.cache.glob("compiled-*")
    smallest = min(listed.read_text().split()[:-1], key=lambda n: (copy.cache / n).stat().st_size)
    copy.cache.chmod(0o755)
    (copy.cache / smallest).unlink()
    make_read_only(copy.cache)
    assert "at every start until NUMBA_CACHE_DIR" in copy.run(start)
    copy.home.chmod(0o755)
    assert "once per install" in copy.run(start)
    assert copy.run(start + loaded) == "0"
