"""cbrl deploy"""

from pathlib import Path

import click

from cbrl_ros.cli.options import out_option, settings_options
from cbrl_ros.nodes.systems import ROBOT_GROUPS, robot_system
from cbrl_ros.settings import Settings


@click.command()
@out_option
@settings_options(**{group.__name__: group for group in ROBOT_GROUPS})
def command(out: Path | None, **settings: Settings) -> int:
    """Learn or drive on the physical robot that --robot names, until Ctrl-C.

    The robot stands still until it is armed.
    """
    from cbrl_ros.nodes.runner import run_system

    return run_system(robot_system(out, settings.values()))
