"""The one table of nodes, and the parts that a system is made of. Nothing here needs rclpy."""

import json
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

# Each has a wrapper of the same name in scripts/, for ros2 run.
NODES = {
    "critic": "cbrl_ros.nodes.critic:CriticNode",
    "actor": "cbrl_ros.nodes.actor:ActorNode",
    "guard": "cbrl_ros.nodes.guard:GuardNode",
    "watchdog": "cbrl_ros.nodes.watchdog:WatchdogNode",
    "sim": "cbrl_ros.nodes.simulator:BuiltinSimNode",
    "gazebo_sim": "cbrl_ros.nodes.gazebo_sim:GazeboSimNode",
    "bridge": "cbrl_ros.nodes.gazebo_bridge:GazeboBridgeNode",
    "scorer": "cbrl_ros.nodes.scorer:ScorerNode",
    "recorder": "cbrl_ros.nodes.recorder:RecorderNode",
    "player": "cbrl_ros.nodes.player:PlayerNode",
    "goal_sim": "cbrl_ros.nodes.goal_sim:GoalSimNode",
    "goal_recorder": "cbrl_ros.nodes.goal_recorder:GoalRecorderNode",
    "goal_agent": "cbrl_ros.nodes.goal_agent:GoalAgentNode",
    "reach_actor": "cbrl_ros.nodes.reach_actor:ReachActorNode",
    "reach_scorer": "cbrl_ros.nodes.reach_scorer:ReachScorerNode",
    "reach_recorder": "cbrl_ros.nodes.reach_recorder:ReachRecorderNode",
    "reach_view": "cbrl_ros.nodes.reach_view:ReachViewNode",
    "anticipation": "cbrl_ros.nodes.anticipation:AnticipationNode",
    "view": "cbrl_ros.nodes.view:ViewNode",
}
HOST = (sys.executable, "-m", "cbrl_ros.nodes.host")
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
    remappings: Mapping[str, str] = field(default_factory=dict)
    environment: Mapping[str, str | None] = field(default_factory=dict)  # None takes one away
    folder: Path | None = None
    announcement: str = ""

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
