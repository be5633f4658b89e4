"""cbrl run"""

from importlib import import_module
from pathlib import Path
from typing import Any

import click

from cbrl_ros.cli.options import out_option, settings_options
from cbrl_ros.nodes.systems import SIMULATED_GROUPS, simulated_system
from cbrl_ros.settings import Settings


class RunCommand(click.Command):
    """The goal task has options of its own, so `cbrl run goal` is another command."""

    def make_context(
        self, info_name: str | None, args: list[str], parent: Any = None, **extra: Any
    ) -> click.Context:
        for index, (before, word) in enumerate(zip(["", *args], args, strict=False)):
            if word == "goal" and ("=" in before or not before.startswith("--")):
                goal: click.Command = import_module("cbrl_ros.cli.run_goal").command
                rest = args[:index] + args[index + 1 :]
                return goal.make_context(f"{info_name} goal", rest, parent, **extra)
        return super().make_context(info_name, args, parent, **extra)


@click.command(cls=RunCommand)
@click.argument("world")
@out_option
@settings_options(**{group.__name__: group for group in SIMULATED_GROUPS})
def command(world: str, out: Path | None, **settings: Settings) -> int:
    """Learn in WORLD, a shipped name or an SDF file, through the ROS nodes.

    For the goal task of TD3-CBRL, see cbrl run goal --help.
    """
    from cbrl_ros.nodes.runner import run_system

    return run_system(simulated_system(world, out, settings.values()))
