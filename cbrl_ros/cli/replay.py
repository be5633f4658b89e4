"""cbrl replay"""

from pathlib import Path

import click

from cbrl_ros.bags.settings import BagChoice, Playback
from cbrl_ros.cli.options import out_option, settings_options
from cbrl_ros.nodes.settings import Hosting


@click.command()
@click.argument("bag")
@out_option
@settings_options(choice=BagChoice, playback=Playback, hosting=Hosting)
def command(
    bag: str, out: Path | None, choice: BagChoice, playback: Playback, hosting: Hosting
) -> int:
    """Play BAG into the live critic and actor. This never sends a command to a robot.

    One of our own bags repeats its run. With --policy, that policy runs frozen; on any other bag,
    a new critic learns as it plays.
    """
    from cbrl_ros.nodes.replay_system import replay_system
    from cbrl_ros.nodes.runner import run_system

    return run_system(replay_system(bag, out, choice, playback, hosting))
