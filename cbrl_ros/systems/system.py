"""The parts that a system is made of. Nothing here needs rclpy."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cbrl_ros.nodes.table import HOST

# A process is told to end even if whatever started it is killed outright.
NO_ORPHAN = ("setpriv", "--pdeathsig", "TERM")


@dataclass(frozen=True)
class Process:
    """Some of our `nodes`, which close in the order given, or else any other `command`.

    The end of any process that is not `optional` ends the system.
    """

    nodes: Sequence[str] = ()
    command: Sequence[str] = ()
    label: str = ""
    environment: Mapping[str, str] = field(default_factory=dict)
    takes_ros_arguments: bool = True
    optional: bool = False
    ends_last: bool = False  # after all others have ended, as a recorder must
    serves: bool = False  # it has no end of its own, so any end is a failure
    failure_hint: str = ""

    @property
    def name(self) -> str:
        return self.label or (self.nodes[0] if len(self.nodes) == 1 else "nodes")

    @property
    def arguments(self) -> list[str]:
        return [*HOST, *self.nodes] if self.nodes else list(self.command)


@dataclass(frozen=True)
class System:
    """`parameters` are by node name, or under '**' for all nodes."""

    processes: Sequence[Process]
    parameters: Mapping[str, Mapping[str, Any]]
    namespace: str = ""
    folder: Path | None = None
    announcement: str = ""
    remappings: Mapping[str, str] = field(default_factory=dict)
    environment: Mapping[str, str | None] = field(default_factory=dict)  # None takes one away

    def write_parameters(self, folder: Path) -> Path:
        """A ROS parameter file, which holds in whatever namespace the nodes end up."""
        by_node = {
            "/**" if name == "**" else f"/**/{name}": {"ros__parameters": values}
            for name, values in self.parameters.items()
        }
        file = folder / "parameters.yaml"
        # JSON is YAML in which no text can be taken for a number or a truth value.
        file.write_text(json.dumps(by_node, indent=1, ensure_ascii=False), encoding="utf-8")
        return file
