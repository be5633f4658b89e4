"""Commands that start a system of nodes."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from cbrl_ros.cli.options import out_option, settings_options
from cbrl_ros.settings import Settings
from cbrl_ros.systems.runner import run_system
from cbrl_ros.systems.system import System


def system_command(
    description: str,
    build: Callable[..., System],
    groups: Sequence[type[Settings]],
    argument: str = "",
    **options: Any,
) -> click.Command:
    """It has an option for each setting of `groups`. `build` gets out, those, and `argument`."""

    @out_option
    @settings_options(**{group.__name__: group for group in groups})
    def run(out: Path | None, **given: Any) -> int:
        plain = [given.pop(argument)] if argument else []
        return run_system(build(out, given.values(), *plain))

    function = click.argument(argument)(run) if argument else run
    command: click.Command = click.command(help=description, **options)(function)
    return command
