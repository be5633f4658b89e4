"""cbrl evaluate"""

from typing import Any

import click

from cbrl_ros.cli.options import robot_option, run_options, settings_options
from cbrl_ros.cli.train import GROUPS, run_job
from cbrl_ros.control.schedule import FrozenSchedule


@click.command()
@click.argument("policy")
@click.argument("world")
@robot_option
@run_options("0-9")
@settings_options(schedule=FrozenSchedule, **GROUPS)
def command(**arguments: Any) -> int:
    """Score POLICY, frozen, in WORLD. POLICY is a file, 'braitenberg' or 'untrained'."""
    return run_job(**arguments)
