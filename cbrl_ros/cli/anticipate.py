"""cbrl anticipate"""

from pathlib import Path

import click

from cbrl_ros.cli.options import out_option, settings_options
from cbrl_ros.nodes.anticipation_system import ANTICIPATION_GROUPS, anticipation_system
from cbrl_ros.settings import Settings


@click.command()
@out_option
@settings_options(**{group.__name__: group for group in ANTICIPATION_GROUPS})
def command(out: Path | None, **settings: Settings) -> int:
    """Run one of the anticipation paper's experiments through the ROS nodes, behind the guard.

    For a physical robot, give --deploy and --robot. For many seeds, see cbrl reproduce esn.
    """
    from cbrl_ros.nodes.runner import run_system

    return run_system(anticipation_system(out, settings.values()))
