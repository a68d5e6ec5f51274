"""What pip installs: the library and its commands. colcon uses CMakeLists.txt instead."""

from pathlib import Path

from setuptools import find_packages, setup

HERE = Path(__file__).resolve().parent
NAME = "gridplan_ros"
# A top-level `training` or `benchmarks` could clash with another ROS package's.
TRAINING = "gridplan_training"
BENCHMARKS = "gridplan_benchmarks"

setup(
    name=NAME,
    version="0.5.0",
    description="A fast global planner for occupancy grids, with a learned guide on the CPU.",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=[
        *find_packages(include=[NAME, f"{NAME}.*"]),
        TRAINING,
        *(f"{TRAINING}.{name}" for name in find_packages("training")),
        BENCHMARKS,
        *(f"{BENCHMARKS}.{name}" for name in find_packages("benchmarks")),
    ],
    package_dir={TRAINING: "training", BENCHMARKS: "benchmarks"},
    package_data={
        NAME: ["py.typed"],
        f"{BENCHMARKS}.nav2": ["*.yaml"],
        f"{NAME}.reports": ["templates/*"],
        f"{NAME}.guide": ["models/*.onnx", "vehicle_models/*.onnx"],
        f"{TRAINING}.guides": ["*.pt"],
        f"{TRAINING}.vehicles": ["*.pt"],
    },
    install_requires=(HERE / "requirements" / "runtime.txt").read_text().splitlines(),
    extras_require={
        "train": ["torch>=2.13", "onnx", "huggingface_hub", "safetensors"],
        "bench": ["opencv-python-headless", "pyastar2d==1.1.4"],
    },
    entry_points={
        "console_scripts": [
            f"gridplan = {NAME}.cli:main",
            f"fitted_rviz = {NAME}.ros.fitted_rviz:main",
            f"map_publisher = {NAME}.ros.map_publisher:main",
            f"planner_node = {NAME}.ros.planner_node:main",
        ]
    },
)
