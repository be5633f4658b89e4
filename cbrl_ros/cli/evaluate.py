"""cbrl evaluate"""

from typing import Any

import click

from cbrl_ros.cli.options import out_option, robot_option, seeds_option, settings_options
from cbrl_ros.cli.train import run_job
from cbrl_ros.control.schedule import FrozenSchedule
from cbrl_ros.control.settings import LearnerSettings
from cbrl_ros.robot.guard import GuardSettings
from cbrl_ros.sim.faults import Faults


@click.command()
@click.argument("policy")
@click.argument("world")
@robot_option
@seeds_option("0-9")
@out_option
@settings_options(
    schedule=FrozenSchedule, learner=LearnerSettings, guard=GuardSettings, faults=Faults
)
def command(**arguments: Any) -> int:
    """Score POLICY, frozen, in WORLD. POLICY is a file, 'braitenberg' or 'untrained'."""
    return run_job(**arguments)
