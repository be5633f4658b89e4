"""Which Gazebo this machine has, and how it can be reached."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from cbrl_ros.errors import UserError
from cbrl_ros.workspace import ros_prefix

INSTALL_HINT = (
    "Humble's own Gazebo is too old: see docs/gazebo.md."
    if os.getenv("ROS_DISTRO") == "humble"
    else "With ROS 2, run 'sudo apt install ros-$ROS_DISTRO-ros-gz'; without, run 'make gazebo' in "
    "the checkout."
)
BRIDGE = "lib/ros_gz_bridge/parameter_bridge"
HARMONIC, IONIC = 8, 9
EGL_DRIVERS = "__EGL_VENDOR_LIBRARY_DIRS"


@dataclass(frozen=True)
class Bindings:
    """The names of Gazebo's Python modules, which carry their versions up to Ionic."""

    transport: str
    messages: str
    simulator: str

    @classmethod
    def of(cls, version: int) -> "Bindings":
        if version > IONIC:
            return cls("gz.transport", "gz.msgs", "gz.sim")
        return cls(f"gz.transport{version + 5}", f"gz.msgs{version + 2}", f"gz.sim{version}")

    @property
    def are_installed(self) -> bool:
        return all(map(find_spec, ("gz", self.transport, self.messages, self.simulator)))

    def message(self, name: str) -> Any:
        """The class of a message such as 'LaserScan'."""
        return getattr(import_module(f"{self.messages}.{name.lower()}_pb2"), name)

    def node(self, partition: str | None) -> Any:
        os.environ["GZ_IP"] = "127.0.0.1"
        transport = import_module(self.transport)
        options = transport.NodeOptions()
        options.partition = partition or options.partition
        return transport.Node(options)


@dataclass(frozen=True)
class Installation:
    command: str
    version: int
    ros_gz_bridge: Path | None

    @property
    def bindings(self) -> Bindings:
        return Bindings.of(self.version)


@cache
def find_gazebo() -> Installation | None:
    """Harmonic or later, together with ros_gz_bridge or with Python bindings for our bridge."""
    # A conda environment's Gazebo serves its own Python, whether or not it is activated.
    folders = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    command = shutil.which("gz", path=folders)
    if command is None:
        return None
    # Gazebo Classic also has a `gz`, and prints no version for this.
    answer = subprocess.run(
        [command, "sim", "--versions"],
        env=os.environ | environment_of(command),
        capture_output=True,
        text=True,
    )
    versions = [int(major) for major in re.findall(r"^(\d+)\.\d+\.\d+", answer.stdout, re.M)]
    prefix = ros_prefix(BRIDGE)
    bridge = prefix / BRIDGE if prefix else None
    for version in versions:
        if version >= HARMONIC and (bridge or Bindings.of(version).are_installed):
            return Installation(command, version, bridge)
    return None


def environment_of(command: str) -> dict[str, str]:
    """Lets `gz` find the Ruby and the Mesa that were installed with it; conda's EGL does not."""
    prefix = Path(command).parents[1]
    drivers = (
        Path(root, "glvnd/egl_vendor.d") for root in ("/etc", "/usr/share", prefix / "share")
    )
    return {
        "PATH": os.pathsep.join([str(Path(command).parent), *os.get_exec_path()]),
        EGL_DRIVERS: os.getenv(EGL_DRIVERS) or os.pathsep.join(map(str, dict.fromkeys(drivers))),
    }


def require_gazebo() -> Installation:
    installation = find_gazebo()
    if installation is None:
        raise UserError(f"Gazebo (Harmonic or later) is not installed. {INSTALL_HINT}")
    return installation


def require_bindings() -> Installation:
    installation = require_gazebo()
    if not installation.bindings.are_installed:
        raise UserError("This needs Gazebo's Python bindings; 'make setup-gazebo' installs them.")
    return installation
