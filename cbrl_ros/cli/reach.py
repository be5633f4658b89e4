"""cbrl reach"""

import gc
from pathlib import Path
from typing import Any

import click

from cbrl_ros.cli.options import out_option, robot_option, run_options, settings_options
from cbrl_ros.cli.system_command import system_command
from cbrl_ros.control.task_settings import ReachSettings
from cbrl_ros.experiments.tasks.settings import ReachTest, ReachTraining
from cbrl_ros.results import POLICY, REPORT
from cbrl_ros.robot.guard import GuardSettings
from cbrl_ros.settings import Settings, given_values
from cbrl_ros.sim.flaws import Imperfection
from cbrl_ros.systems.driving import REACH_DEPLOY_GROUPS, REACH_RUN_GROUPS, reach_system
from cbrl_ros.tasks.routes import SimulatedRoute
from cbrl_ros.worlds.settings import WorldSettings


@click.group(invoke_without_command=True)
@click.pass_context
def command(context: click.Context) -> None:
    """The robot drives to goals, along a route that it plans."""
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


@command.command()
@click.argument("world")
@robot_option
@click.option("--policy", default="", metavar="FILE", help="Go on learning from this policy.")
@run_options("0")
@settings_options(
    training=ReachTraining,
    agent=ReachSettings,
    guard=GuardSettings,
    place=WorldSettings,
    flaws=Imperfection,
    route=SimulatedRoute,
)
def train(
    training: Settings,
    agent: Settings,
    guard: Settings,
    place: Settings,
    flaws: Settings,
    route: Settings,
    **arguments: Any,
) -> None:
    """Train a policy in WORLD, without ROS.

    After a kill, the same command carries on.
    """
    from cbrl_ros.experiments.tasks.reach import describe, train_reach

    gc.freeze()  # or the collector walks all of torch, in each worker and again at exit
    summary = train_reach(**arguments, **given_values(training, agent, guard, place, flaws, route))
    folder = Path(summary["folder"])
    click.echo("\n".join(describe(summary)))
    click.echo(f"Policy: {folder / POLICY}\nReport: {folder / REPORT}")


@command.command()
@click.argument("policy")
@click.argument("world")
@robot_option
@out_option
@settings_options(
    test=ReachTest,
    guard=GuardSettings,
    place=WorldSettings,
    flaws=Imperfection,
    route=SimulatedRoute,
)
def evaluate(
    test: Settings,
    guard: Settings,
    place: Settings,
    flaws: Settings,
    route: Settings,
    out: Path | None,
    **arguments: Any,
) -> None:
    """Score POLICY on random goals in WORLD, without ROS.

    POLICY is a file, or a hand-written baseline: 'follower' drives the route, 'seeker' steers round
    obstacles with no route, and 'straight' heads for the goal whatever lies between.
    """
    from cbrl_ros.experiments.tasks.reach_testing import evaluate_reach
    from cbrl_ros.report.reach_page import describe_baselines, describe_score

    settings = given_values(test, guard, place, flaws, route)
    summary = evaluate_reach(**arguments, out=out or "", **settings)
    if arguments["policy"] not in summary:
        click.echo(f"Policy: {describe_score(summary['runs'][0])}")
    click.echo("\n".join(describe_baselines(summary)))
    click.echo(f"Report: {Path(summary['folder'], REPORT)}")


RUN_HELP = "Drive to goals in WORLD, or go on learning, through the ROS nodes."
DEPLOY_HELP = """Drive to goals, or go on learning, on the robot that --robot names.

The robot stands still until it is armed and has a goal.
"""
command.add_command(system_command(RUN_HELP, reach_system, REACH_RUN_GROUPS, "world"), "run")
command.add_command(system_command(DEPLOY_HELP, reach_system, REACH_DEPLOY_GROUPS), "deploy")
