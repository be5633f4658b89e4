"""cbrl run goal"""

from pathlib import Path

import click

from cbrl_ros.cli.options import out_option, settings_options
from cbrl_ros.nodes.goal_system import GOAL_GROUPS, goal_system
from cbrl_ros.nodes.runner import run_system
from cbrl_ros.settings import Settings


@click.command()
@out_option
@settings_options(**{group.__name__: group for group in GOAL_GROUPS})
def command(out: Path | None, **settings: Settings) -> int:
    """Train one TD3-CBRL agent on the goal task, through the ROS nodes."""
    return run_system(goal_system(out, settings.values()))
