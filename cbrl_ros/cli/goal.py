"""cbrl goal"""

import gc
from pathlib import Path

import click

from cbrl_ros.cli.options import run_options, settings_options
from cbrl_ros.experiments.goal.settings import GoalSettings, SweptSettings


class ManyRadii(click.Command):
    """Reads `--g 1 2` and `--g 1 --g 2` as `--g '1 2'`; click has no option of any length."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        radii, others, in_radii = [], [], False
        for argument in args:
            name, _, value = argument.partition("=")
            if name == "--g":
                in_radii = True
                radii.append(value)
            elif in_radii and not argument.startswith(("--", "-h")):
                radii.append(argument)
            else:
                in_radii = False
                others.append(argument)
        return super().parse_args(ctx, ["--g", " ".join(radii), *others] if radii else others)


@click.command(cls=ManyRadii)
@run_options("0-9")
@settings_options(task=GoalSettings, learner=SweptSettings)
def command(
    seeds: list[int],
    workers: int | None,
    scheduler: str | None,
    out: Path | None,
    task: GoalSettings,
    learner: SweptSettings,
) -> None:
    """Train TD3-CBRL on the goal task. After a kill, the same command carries on."""
    from cbrl_ros.experiments.goal.api import plan, train_into
    from cbrl_ros.experiments.goal.results import describe
    from cbrl_ros.results import REPORT

    gc.freeze()  # or the collector walks all of torch, in each worker and again at exit
    sweep = plan(task, learner, seeds)
    folder, runs = train_into(out, sweep, workers, scheduler)
    click.echo("\n".join([*describe(sweep, runs), f"Report: {folder / REPORT}"]))
