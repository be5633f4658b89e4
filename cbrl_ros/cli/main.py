"""The cbrl command. A subcommand's module is imported only when it is called."""

import signal
import sys
from importlib import import_module

import click

from cbrl_ros.errors import UserError, describe_error, printing_notices
from cbrl_ros.process import tune_process
from cbrl_ros.stopping import on_stop, stop_now
from cbrl_ros.workspace import install_hint

COMMANDS = {
    "run": "Learn in a simulator, through the ROS nodes.",
    "train": "Learn with many seeds at once, without ROS.",
    "evaluate": "Score a policy file, 'braitenberg' or 'untrained'.",
    "deploy": "Learn or drive on a physical robot.",
    "init": "Write the profile of a running robot, or of one in a bag.",
    "check": "Compare a robot's topics with its profile.",
    "rehearse": "Start a simulated robot that speaks as its driver does.",
    "analyze": "Report on one or more bags.",
    "replay": "Play a bag into the live critic and actor.",
    "learn": "Learn a policy from a bag.",
    "goal": "Train TD3-CBRL on the goal task.",
    "reach": "Train the robot to reach goals, and drive to them.",
    "gym": "Train TD3-CBRL on a Gymnasium task.",
    "anticipate": "Run one of the anticipation paper's experiments through the ROS nodes.",
    "reproduce": "Repeat the papers' experiments, with figures and verdicts.",
    "setup": "Install the Python libraries into a ROS workspace.",
    "python": "Run the Python that has those libraries.",
}

ROS_MODULES = ("rclpy", "sensor_msgs", "nav_msgs", "geometry_msgs", "std_msgs", "std_srvs")
EXTRA_OF_MODULE = {
    **dict.fromkeys(ROS_MODULES, "ros"),
    **dict.fromkeys(("torch", "llvmlite", "gymnasium", "dask", "distributed"), "td3"),
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            raise UserError(f"No command '{cmd_name}': give one of {', '.join(COMMANDS)}.")
        command: click.Command = import_module(f"cbrl_ros.cli.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="cbrl_ros")
def cbrl() -> None:
    """A small robot teaches itself to drive, with a reservoir critic and chaotic exploration."""


def main(arguments: list[str] | None = None) -> int:
    tune_process()
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        with on_stop(stop_now), printing_notices():
            return cbrl.main(arguments or ["--help"], "cbrl", standalone_mode=False) or 0
    except click.ClickException as error:
        return _fail(UserError(error.format_message()))
    except click.Abort as abort:
        return 128 + int(getattr(abort.__cause__, "number", signal.SIGINT))
    except (UserError, OSError) as error:
        return _fail(describe_error(error))
    except ModuleNotFoundError as error:
        extra = EXTRA_OF_MODULE.get((error.name or "").partition(".")[0])
        if extra is None:
            raise
        other_way = "source your ROS 2 installation, or " if extra == "ros" else ""
        return _fail(f"This command needs {error.name}: {other_way}{install_hint(extra)}.")


def _fail(problem: object) -> int:
    click.echo(f"cbrl: {problem}", err=True)
    return 2
