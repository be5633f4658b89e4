"""cbrl evaluate"""

from typing import Any

import click

from cbrl_ros.cli.options import out_option, robot_option, seeds_option, settings_options
from cbrl_ros.cli.train import run_job
from cbrl_ros.control.schedule import Driving, Schedule
from cbrl_ros.robot.guard import GuardSettings
from cbrl_ros.sim.faults import Faults


@click.command()
@click.argument("policy")
@click.argument("world")
@robot_option
@seeds_option("0-9")
@out_option
@settings_options(driving=Driving, guard=GuardSettings, faults=Faults)
def command(driving: Driving, **arguments: Any) -> int:
    """Score POLICY, frozen, in WORLD. POLICY is a file, 'braitenberg' or 'untrained'."""
    schedule = Schedule(learn_minutes=0, drive_minutes=driving.drive_minutes)
    return run_job(schedule=schedule, **arguments)
