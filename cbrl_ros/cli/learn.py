"""cbrl learn"""

from typing import Any

import click

from cbrl_ros.bags.settings import BagChoice, Start
from cbrl_ros.cli.options import out_option, settings_options
from cbrl_ros.control.settings import AgentChoice, LearnerSettings


@click.command()
@click.argument("bags", nargs=-1, required=True, metavar="BAG...")
@out_option
@settings_options(choice=BagChoice, start=Start, learner=LearnerSettings, names=AgentChoice)
def command(**arguments: Any) -> None:
    """Learn a policy from the drives in one or more bags, whoever drove. This needs no ROS.

    With --policy, learning goes on from that file.
    """
    from cbrl_ros.experiments.bag_jobs import learn_from_bags

    click.echo(learn_from_bags(**arguments))
