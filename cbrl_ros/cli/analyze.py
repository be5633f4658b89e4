"""cbrl analyze"""

from pathlib import Path

import click

from cbrl_ros.bags.settings import BagChoice, Nearness
from cbrl_ros.cli.options import out_option, settings_options


@click.command()
@click.argument("bags", nargs=-1, required=True, metavar="BAG...")
@out_option
@settings_options(choice=BagChoice, nearness=Nearness)
def command(bags: tuple[str, ...], out: Path | None, choice: BagChoice, nearness: Nearness) -> None:
    """Report on a bag from any robot, or compare several. This needs no ROS.

    BAG is a bag's folder, one of its files, or a result folder.
    """
    from cbrl_ros.experiments.bag_jobs import analyse_bags

    click.echo(analyse_bags(bags, out, choice, nearness))
