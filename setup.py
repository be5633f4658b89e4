"""One setup for colcon and pip."""

from pathlib import Path

from setuptools import find_packages, setup

SHARE = "share/cbrl_ros"

ROS_PACKAGES = [
    "rclpy",
    "rmw-fastrtps-cpp",
    "diagnostic-msgs",
    "geometry-msgs",
    "nav-msgs",
    "sensor-msgs",
    "std-srvs",
    "visualization-msgs",
]
ROS_WHEELS = [f"ros-{name}" for name in ROS_PACKAGES]
TD3 = [
    "torch>=2.4",
    "llvmlite>=0.45",
    "gymnasium[classic-control]>=1.1",
    "dask[distributed]>=2024.1",
]


def shipped(folder, target):
    """The data_files entries that install all of `folder` under `target`."""
    files = [path for path in Path(folder).rglob("*") if path.is_file() and path.suffix != ".pyc"]
    return [(str(target / path.parent.relative_to(folder)), [str(path)]) for path in sorted(files)]


setup(
    name="cbrl_ros",
    version="0.4.0",
    description="A small robot teaches itself to drive, with a reservoir critic and chaos",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=["cbrl_ros", "cbrl_ros.*"]),
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/cbrl_ros"]),
        (SHARE, ["package.xml"]),
        *shipped("config", Path(SHARE, "config")),
        *shipped("launch", Path(SHARE, "launch")),
        *shipped("worlds", Path(SHARE, "worlds")),
        # ros2 run and launch look for executables here; a setup.cfg would take cbrl off the PATH.
        *shipped("scripts", Path("lib/cbrl_ros")),
    ],
    # The one list of our libraries: in a ROS workspace, cbrl setup installs it.
    install_requires=[
        "click>=8.1",
        "contourpy>=1.1",
        "lz4>=4",
        "matplotlib>=3.7",
        "mcap>=1.6",
        "numpy>=1.26",
        "pillow>=9.1",
        "pycollada>=0.8",
        "pydantic>=2.7",
        "rich>=13",
        "rosbags>=0.11",
        "ruamel.yaml>=0.17",
        "scipy>=1.11",
        "shapely>=2.1.1",  # 2.1.0 crashes on a polygon with many holes
        "threadpoolctl>=3.1",
        "transforms3d>=0.4.1",
        "typing_extensions>=4.6",
        "trimesh>=4.6",
        "xacro>=2.1",
        "zstandard>=0.22",
    ],
    extras_require={
        "ros": ROS_WHEELS,
        "jazzy": [f"ros-jazzy-{name}" for name in ROS_PACKAGES],
        "td3": TD3,
        "all": ROS_WHEELS + TD3,
        "test": ["hypothesis", "psutil", "pytest", "pytest-timeout", "pytest-xdist"],
        "lint": ["mypy", "ruff"],
    },
    entry_points={"console_scripts": ["cbrl = cbrl_ros.cli.entry:main"]},
)
