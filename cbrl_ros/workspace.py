"""The virtual environment that the package has in a ROS workspace.

colcon and `ros2` run under the system's Python, which lacks our libraries. So this file imports
only the standard library.
"""

import os
import re
import subprocess
import sys
from collections.abc import Sequence
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from cbrl_ros.errors import UserError

ENVIRONMENT = "cbrl_venv"
RECORD = "requirements.txt"  # written last, so an interrupted setup leaves none
NEEDS_ROSDEP = (
    "A step of the installation is missing: in the workspace, run "
    "'rosdep install --from-paths src --ignore-src -y', and then 'cbrl setup'."
)
NEEDS_SETUP = "A step of the installation is missing: run 'cbrl setup'."


def ros_prefix(relative: str) -> Path | None:
    """The first of the sourced ROS installations and workspaces that has this file."""
    prefixes = map(Path, filter(None, os.getenv("AMENT_PREFIX_PATH", "").split(os.pathsep)))
    return next((prefix for prefix in prefixes if (prefix / relative).is_file()), None)


def workspace_environment() -> Path | None:
    """Where the environment belongs, if this package was built by colcon and is sourced."""
    prefix = ros_prefix("share/colcon-core/packages/cbrl_ros")
    return prefix / ENVIRONMENT if prefix else None


def requirements(extra: str = "") -> list[str]:
    """Those of setup.py's `install_requires`, or of one of its extras."""
    lines = (line.partition(";") for line in metadata.requires("cbrl_ros") or [])
    return [name.strip() for name, _, marker in lines if _extra_in(marker) == extra]


def install_hint(extra: str) -> str:
    if extra == "td3" and workspace_environment():
        return "run 'cbrl setup --td3'"
    return f"run pip install '.[{extra}]' in the cbrl_ros checkout"


def set_up(extras: Sequence[str]) -> Path:
    """Makes the environment, or brings it up to date. It also sees the system's libraries."""
    folder = workspace_environment()
    if folder is None:
        raise UserError(
            "cbrl setup is for a ROS workspace: run 'colcon build' and "
            "'source install/setup.bash' first. An installation by pip needs no setup."
        )
    if not _has_rosdep_packages():
        raise UserError(NEEDS_ROSDEP)
    python = folder / "bin" / "python"
    wanted = [name for extra in ("", *extras) for name in requirements(extra)]
    # ROS's messages are compiled against the system's numpy, and need its major version.
    wanted.append(f"numpy=={metadata.version('numpy').partition('.')[0]}.*")
    (folder / RECORD).unlink(missing_ok=True)
    for command in (
        [sys.executable, "-m", "venv", "--system-site-packages", str(folder)],
        [str(python), "-m", "pip", "install", "--disable-pip-version-check", *wanted],
    ):
        if subprocess.run(command).returncode:
            raise UserError("The setup failed: fix what is printed above, and run it again.")
    _prefer_own_matplotlib(folder)
    (folder / RECORD).write_text(_record(), encoding="utf-8")
    return folder


def enter_environment() -> None:
    """Starts this program again in the environment, if there should be one."""
    folder = workspace_environment()
    if folder is None or Path(sys.prefix) == folder:
        return
    record = folder / RECORD
    if record.is_file() and record.read_text(encoding="utf-8") == _record():
        python = folder / "bin" / "python"
        os.execv(python, [str(python), *sys.argv])
    # A workspace that was built inside the user's own environment may need none of ours.
    if folder.exists() or not all(map(_is_installed, requirements())):
        raise UserError(NEEDS_SETUP if _has_rosdep_packages() else NEEDS_ROSDEP)


def _prefer_own_matplotlib(folder: Path) -> None:
    """Ubuntu's older matplotlib claims this name at each start, and ours then warns of it."""
    for toolkits in folder.glob("lib/*/site-packages/mpl_toolkits"):
        toolkits.with_suffix(".pth").write_text("import mpl_toolkits\n", encoding="utf-8")


def _record() -> str:
    return "\n".join([f"# Python {sys.version_info[0]}.{sys.version_info[1]}", *requirements()])


def _has_rosdep_packages() -> bool:
    return all(map(find_spec, ("click", "ensurepip", "numpy")))


def _is_installed(requirement: str) -> bool:
    return any(metadata.distributions(name=re.split(r"[^\w.-]", requirement)[0]))


def _extra_in(marker: str) -> str:
    return "".join(re.findall(r"extra == .(\w+)", marker))
