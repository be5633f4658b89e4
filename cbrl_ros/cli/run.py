"""cbrl run"""

from typing import Any

import click

from cbrl_ros.cli.system_command import system_command
from cbrl_ros.systems.driving import RUN_GROUPS, driving_system
from cbrl_ros.systems.goal import GOAL_GROUPS, goal_system

HELP = """Learn in WORLD through the ROS nodes.

WORLD is a shipped name, an SDF file, a map's YAML file, or 'generated'. For the goal task of
TD3-CBRL, see cbrl run goal --help.
"""
GOAL_HELP = "Train one TD3-CBRL agent on the goal task, through the ROS nodes."
goal = system_command(GOAL_HELP, goal_system, GOAL_GROUPS)


class RunCommand(click.Command):
    """The goal task has options of its own, so `cbrl run goal` is another command."""

    def make_context(
        self, info_name: str | None, args: list[str], parent: Any = None, **extra: Any
    ) -> click.Context:
        for index, (before, word) in enumerate(zip(["", *args], args, strict=False)):
            if word == "goal" and ("=" in before or not before.startswith("--")):
                rest = args[:index] + args[index + 1 :]
                return goal.make_context(f"{info_name} goal", rest, parent, **extra)
        return super().make_context(info_name, args, parent, **extra)


command = system_command(HELP, driving_system, RUN_GROUPS, "world", cls=RunCommand)
