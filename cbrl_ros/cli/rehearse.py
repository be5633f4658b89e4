"""cbrl rehearse"""

from shlex import quote

import click

from cbrl_ros.cli.options import robot_option, settings_options
from cbrl_ros.seeds import MAX_SEED
from cbrl_ros.sim.rehearsal_settings import RehearsalSettings
from cbrl_ros.worlds.settings import WorldSettings


@click.command()
@click.argument("world")
@robot_option
@click.option(
    "--namespace",
    default="rehearsal",
    show_default=True,
    help="Namespace of its topics, which keeps it apart from a real robot.",
)
@click.option(
    "--seed", default=0, type=click.IntRange(0, MAX_SEED), help="Start, noise and losses."
)
@settings_options(link=RehearsalSettings, place=WorldSettings)
def command(
    world: str, robot: str, namespace: str, seed: int, link: RehearsalSettings, place: WorldSettings
) -> None:
    """Start a simulated robot in WORLD that speaks as its driver does, until Ctrl-C.

    Use it to try cbrl check and cbrl deploy before the real robot.
    """
    from cbrl_ros.robot.profile import load_profile
    from cbrl_ros.tools.rehearse import rehearse
    from cbrl_ros.worlds.loading import load_world
    from cbrl_ros.worlds.notices import world_notices

    options = f"--robot {quote(robot)} --namespace {quote(namespace)}"
    options += " --use-sim-time" if link.clock_speed else ""
    hint = f"The robot is up; Ctrl-C ends it. In another terminal:\n  cbrl check {options}\n"
    hint += f"  cbrl deploy {options} --arm"
    profile = load_profile(robot)
    loaded = load_world(world, profile, place, seed)
    for notice in world_notices(loaded, profile):
        click.echo(notice, err=True)
    figures = rehearse(profile, loaded, link, seed, namespace, lambda: click.echo(hint))
    click.echo(
        f"In {figures['minutes']:.1f} min it drove {figures['distance_m']:.1f} m, covered "
        f"{figures['coverage']:.0%} of the floor and made {figures['contacts']} contacts."
        + " It left the world."
        * figures["left_world"]
    )
