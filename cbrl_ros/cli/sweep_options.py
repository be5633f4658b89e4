"""Options of the commands that share their work among processes."""

import click

workers_option = click.option(
    "--workers",
    type=click.IntRange(1, 1024),
    metavar="N",
    help="Processes on this machine.  [default: one for each core]",
)
scheduler_option = click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Run the TD3 sweeps on this dask.distributed cluster, such as tcp://127.0.0.1:8786.",
)
