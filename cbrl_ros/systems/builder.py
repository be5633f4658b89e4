"""The one way to put a system together. `cbrl` and the launch files both start what is built so."""

from collections.abc import Iterable, Sequence
from importlib import import_module
from pathlib import Path
from shutil import which
from typing import Any, TypeVar

from cbrl_ros.errors import UserError
from cbrl_ros.files import share_folder
from cbrl_ros.nodes.settings import Hosting, Isolation
from cbrl_ros.results import claim_folder, write_settings
from cbrl_ros.settings import Settings, all_values
from cbrl_ros.systems.system import Process, System

Group = TypeVar("Group", bound=Settings)
Out = str | Path | None


class Builder:
    """Check every input first, then `claim` the folder. `builder[Group]` gives those settings."""

    def __init__(self, settings: Iterable[Settings]) -> None:
        import_module("rclpy")  # its absence is told before anything else
        self._settings = list(settings)
        self.processes: list[Process] = []
        self.parameters: dict[str, dict[str, Any]] = {"**": {}}

    def __getitem__(self, group: type[Group]) -> Group:
        return next((s for s in self._settings if isinstance(s, group)), None) or group()

    def change(self, group: type[Settings], **values: Any) -> None:
        self._settings.insert(0, self[group].changed(**values))

    def give(self, *groups: Settings, to: str = "**", **values: Any) -> None:
        """Parameters for one node, or for all."""
        self.parameters.setdefault(to, {}).update(all_values(*groups) | values)

    def add_nodes(self, nodes: Sequence[str], *, on_robot: bool = False) -> None:
        """On a robot no node can hold up another, and the run outlasts a recorder that fails."""
        apart = on_robot or self[Isolation].separate_processes
        for group in [[node] for node in nodes] if apart else [nodes]:
            records = len(group) == 1 and group[0].endswith("recorder")
            self.processes.append(Process(group, optional=records and on_robot, ends_last=records))

    def add_rviz(self, layout: str, *nodes: str, frame: str = "") -> None:
        """With a layout from config/ and the nodes that draw for it, if it was asked for."""
        if not self[Hosting].rviz:
            return
        if not which("rviz2"):
            raise UserError("RViz is missing: install ros-$ROS_DISTRO-rviz2, or leave rviz out.")
        command = ["rviz2", "-d", str(share_folder() / "config" / layout)]
        self.processes += [Process([node], optional=True) for node in nodes]
        rviz = Process(command=command + ["-f", frame] * bool(frame), label="rviz", optional=True)
        self.processes.append(rviz)

    def claim(self, out: Out, name: str) -> Path:
        self.folder = claim_folder(out, name)
        self.give(out=str(self.folder))
        return self.folder

    def store(self, *groups: Settings, **values: Any) -> None:
        """The settings that repeat the run."""
        write_settings(self.folder, *groups, **values)

    def system(self, namespace: str, *announcement: str) -> System:
        text = "\n".join(announcement)
        return System(self.processes, self.parameters, namespace, self.folder, text)
