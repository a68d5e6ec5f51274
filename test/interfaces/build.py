"""Generate the ROS interfaces that have no wheels, into this virtual environment.

The folders beside this file declare the fields of the types that we use, as Jazzy has them.
Other folders of that form may be given as arguments instead.
"""

import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

PREFIX = Path(sys.prefix)

CMAKE = """cmake_minimum_required(VERSION 3.20)
project({name})
find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
foreach(needed {needs})
  find_package(${{needed}} REQUIRED)
endforeach()
rosidl_generate_interfaces({name} {files} DEPENDENCIES {needs})
ament_package()
"""

PACKAGE = """<package format="3">
<name>{name}</name><version>0.0.0</version><description>Test interfaces</description>
<maintainer email="nobody@example.com">gridplan_ros</maintainer><license>Apache-2.0</license>
<member_of_group>rosidl_interface_packages</member_of_group>
</package>
"""


def repair_exports():
    """The wheels' CMake files name the include folders of the machine that built them."""
    for file in PREFIX.glob("share/*/cmake/*Export.cmake"):
        text = re.sub(r'/opt/python/[^;"]*/numpy/[^;"]*', np.get_include(), file.read_text())
        file.write_text(re.sub(r'/opt/python/[^;"]*', sysconfig.get_path("include"), text))


def build(folder):
    files = sorted(path.relative_to(folder) for path in folder.glob("*/*"))
    text = " ".join((folder / file).read_text() for file in files)
    needs = set(re.findall(r"^(\w+)/", text, re.MULTILINE)) | {"std_msgs"}
    fields = {"name": folder.name, "files": " ".join(map(str, files)), "needs": " ".join(needs)}
    environment = {
        "PATH": f"{PREFIX / 'bin'}:/usr/local/bin:/usr/bin:/bin",
        "AMENT_PREFIX_PATH": str(PREFIX),
        "CMAKE_PREFIX_PATH": str(PREFIX),
    }
    with tempfile.TemporaryDirectory() as scratch:
        source = shutil.copytree(folder, Path(scratch) / folder.name)
        (source / "CMakeLists.txt").write_text(CMAKE.format(**fields))
        (source / "package.xml").write_text(PACKAGE.format(**fields))
        options = [f"-DCMAKE_INSTALL_PREFIX={PREFIX}", f"-DPython3_EXECUTABLE={sys.executable}"]
        for command in (
            ["cmake", "-GNinja", "-B", "build", "-DBUILD_TESTING=OFF", *options],
            ["cmake", "--build", "build", "--target", "install"],
        ):
            done = subprocess.run(command, cwd=source, env=environment, capture_output=True)
            if done.returncode:
                sys.exit((done.stdout + done.stderr).decode())
    print(f"generated {folder.name}", flush=True)


if __name__ == "__main__":
    repair_exports()
    declared = {file.parents[1] for file in Path(__file__).parent.glob("*/[ams]*/*")}
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(build, [Path(name) for name in sys.argv[1:]] or sorted(declared)))
