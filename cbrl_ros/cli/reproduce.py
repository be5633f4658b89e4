"""cbrl reproduce"""

from pathlib import Path
from typing import Any

import click

from cbrl_ros.cli.options import parse_seeds, pool_options
from cbrl_ros.experiments.entries import PAPERS

NAMES = "\n\n".join(
    "\n".join(["\b", f"{p.name}: {p.title}", *(f"  {n:<14}{t}" for n, t in p.entries.items())])
    for p in PAPERS
)


@click.command(epilog=NAMES)
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option(
    "--scale",
    type=click.Choice(["trial", "default", "paper"]),
    default="default",
    show_default=True,
    help="trial only shows that everything runs; paper is the papers' own size, and takes hours.",
)
@click.option("--seeds", help="Seeds in place of the scale's own, such as 0-49.")
@pool_options
def command(names: tuple[str, ...], seeds: str | None, out: Path | None, **request: Any) -> None:
    """Repeat the papers' experiments, with figures, data and verdicts.

    NAME is a paper or one of its entries, listed below. With none, all are run.
    """
    from cbrl_ros.experiments.findings import Request
    from cbrl_ros.experiments.reproduce import reproduce
    from cbrl_ros.results import REPORT

    request["seeds"] = None if seeds is None else parse_seeds(seeds)
    folder, claims = reproduce(names, Request(**request), out, click.echo)
    for claim in claims:
        click.echo(f"{claim['verdict']:<15}{claim['entry']}: {claim['claim']}")
        click.echo(f"{'':<15}{claim['measured']}")
    click.echo(f"Report: {folder / REPORT}")
