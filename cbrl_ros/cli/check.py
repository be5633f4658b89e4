"""cbrl check"""

import click

from cbrl_ros.cli.options import robot_option, settings_options
from cbrl_ros.tools.check_settings import CheckSettings

COLUMNS = ("Topic", "Type", "QoS", "Rate", "Age", "Values")


@click.command()
@robot_option
@settings_options(checking=CheckSettings)
def command(robot: str, checking: CheckSettings) -> int:
    """Compare a robot's topics with its profile, and say how to fix each problem.

    Nothing moves without --nudge. The exit status is 1 if there is a problem.
    """
    from cbrl_ros.robot.profile import load_profile
    from cbrl_ros.tools.check import check

    profile = load_profile(robot)
    report = check(profile, checking)
    rows = [COLUMNS, *report.rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        click.echo("  ".join(map(str.ljust, row, widths)).rstrip())
    click.echo()
    for note in report.notes:
        click.echo(f"Note: {note}")
    for problem in report.problems:
        click.echo(f"{click.style('Problem:', fg='red', bold=True)} {problem}")
    if not report.problems:
        click.secho(f"The robot matches the profile {profile.name}.", fg="green")
        if checking.nudge and not report.is_complete:
            click.secho("But not all of its sensors were tested: see the note above.", fg="yellow")
    return int(bool(report.problems))
