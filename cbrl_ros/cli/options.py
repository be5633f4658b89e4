"""Options that several commands share."""

import re
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from cbrl_ros.errors import UserError
from cbrl_ros.seeds import MAX_SEED
from cbrl_ros.settings import Definition, Settings, read_settings_file, split_settings

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
MAX_SEEDS = 10_000
PLAIN_OPTIONS = {"robot": "robot", "policy": "policy", "seed": "seeds", "seeds": "seeds"}

out_option = click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Folder for the results.  [default: a new one under results/]",
)
robot_option = click.option(
    "--robot", default="khepera", show_default=True, help="A shipped robot, or a profile file."
)


def parse_seeds(text: str) -> list[int]:
    """'0-2,7' gives [0, 1, 2, 7]."""
    seeds: dict[int, None] = {}
    for part in text.split(","):
        match = re.fullmatch(r"\s*(\d{1,10})\s*(?:-\s*(\d{1,10})\s*)?", part)
        first, last = (int(match[1]), int(match[2] or match[1])) if match else (1, 0)
        if not first <= last <= MAX_SEED:
            raise UserError(f"--seeds is '{text}': give seeds such as 7, 0-49 or 1,4,10-12.")
        if len(seeds) + last - first >= MAX_SEEDS:
            raise UserError(f"--seeds is '{text}': the limit is {MAX_SEEDS} seeds.")
        seeds.update(dict.fromkeys(range(first, last + 1)))
    return list(seeds)


def seeds_option(default: str) -> Decorator:
    return click.option(
        "--seeds",
        "--seed",
        "seeds",
        default=default,
        show_default=True,
        callback=lambda _context, _option, text: parse_seeds(text),
        help="Seeds to run, such as 7, 0-49 or 1,4,10-12.",
    )


def pool_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """--workers, --scheduler and --out"""
    workers = click.option(
        "--workers",
        type=click.IntRange(1, 1024),
        metavar="N",
        help="Processes on this machine.  [default: one for each core]",
    )
    scheduler = click.option(
        "--scheduler",
        metavar="ADDRESS",
        help="Run on this dask.distributed cluster, such as tcp://127.0.0.1:8786.",
    )
    return workers(scheduler(out_option(function)))


def run_options(seeds: str) -> Decorator:
    return lambda function: seeds_option(seeds)(pool_options(function))


def settings_options(**groups: type[Settings]) -> Decorator:
    """Adds --settings FILE and an option for each setting; options win over the file.

    The command receives one checked instance of each group, under the keyword given here.
    """
    definitions = [definition for group in groups.values() for definition in group.definitions()]

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def with_settings(settings: Path | None, **arguments: Any) -> Any:
            given = {d.name: v for d in definitions if (v := arguments.pop(d.name)) is not None}
            from_file = read_settings_file(settings) if settings else {}
            arguments |= _take_plain_options(from_file, arguments)
            values = from_file | given
            instances = split_settings(values, groups.values(), "" if given else settings or "")
            return function(**arguments, **dict(zip(groups, instances, strict=True)))

        for definition in reversed(definitions):
            setting_option(definition)(with_settings)
        return click.option(
            "--settings",
            type=click.Path(path_type=Path),
            metavar="FILE",
            help="YAML file that gives any of the settings below.",
        )(with_settings)

    return decorate


def _take_plain_options(from_file: dict[str, Any], arguments: dict[str, Any]) -> dict[str, Any]:
    """These are settings of cbrl run and plain options elsewhere, yet one file serves all."""
    context, taken = click.get_current_context(), {}
    for name, option in PLAIN_OPTIONS.items():
        if name in from_file and option in arguments:
            text = str(from_file.pop(name))
            if context.get_parameter_source(option) is ParameterSource.DEFAULT:
                taken[option] = parse_seeds(text) if option == "seeds" else text
    return taken


def setting_option(definition: Definition, default: str = "") -> Decorator:
    flag = definition.name.replace("_", "-")
    notes = "; ".join(
        filter(None, [f"default: {default or definition.default}", definition.allowed])
    )
    described = f"{definition.description}  [{notes}]"
    if definition.type is bool:
        return click.option(f"--{flag}/--no-{flag}", definition.name, default=None, help=described)
    metavar = {int: "N", float: "X"}.get(definition.type, "TEXT")
    return click.option(f"--{flag}", definition.name, metavar=metavar, help=described)
