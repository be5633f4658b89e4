"""cbrl python"""

import os
import sys

import click


@click.command(context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def command(arguments: tuple[str, ...]) -> None:
    """Run the Python that has the libraries of cbrl_ros, as in: cbrl python my_script.py"""
    os.execv(sys.executable, [sys.executable, *arguments])
