"""The system of the goal task. `cbrl run goal` and goal.launch.py both start what is built here."""

from collections.abc import Iterable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from cbrl_ros.bags.settings import Recording
from cbrl_ros.errors import UserError
from cbrl_ros.experiments.goal.runs import Sweep
from cbrl_ros.experiments.goal.settings import GoalSettings, with_preset
from cbrl_ros.learning.td3.settings import Td3Settings
from cbrl_ros.nodes.isolation import isolated, own_namespace
from cbrl_ros.nodes.settings import Hosting, Isolation
from cbrl_ros.nodes.systems import viewers
from cbrl_ros.nodes.table import Process, System
from cbrl_ros.results import claim_folder, write_settings
from cbrl_ros.seeds import seed_setting
from cbrl_ros.settings import Settings, setting
from cbrl_ros.workspace import install_hint

STATE_TOPIC = "goal_sim/state"  # exchange.State
ACTION_TOPIC = "goal_agent/action"  # exchange.Action
GOAL_TOPIC = "goal_pose"  # PoseStamped
VIEW_TOPIC = "goal_sim/view"  # MarkerArray
RATE_TO_WATCH = 100.0


class GoalRun(Settings):
    seed: int = seed_setting("Seed of the agent and of its starts.")
    rate: float = setting(
        0.0,
        f"Steps a second, at most; 0 is as fast as possible, or {RATE_TO_WATCH:g} with RViz.",
        low=0,
        high=10_000,
    )


class GoalHosting(Isolation, Hosting):
    pass


class GoalFolder(Settings):
    out: str = setting("", "Folder for the results; by default a new one under results/.")


GOAL_GROUPS = (GoalRun, GoalHosting, Recording, GoalSettings, Td3Settings)
NODE_GROUPS = (GoalRun, GoalFolder, GoalSettings, Td3Settings)


def goal_system(out: str | Path | None, settings: Iterable[Any]) -> System:
    """`settings` has one of each of GOAL_GROUPS. Every input is checked before anything starts."""
    run, hosting, recording, task, learner = settings
    import_module("rclpy")
    if find_spec("torch") is None:
        raise UserError(f"The goal task needs torch: {install_hint('td3')}.")
    task, learner = with_preset(task, learner)
    import_module("cbrl_ros.experiments.goal.training").run_of(Sweep.of(task, learner, [(0, 0)]))
    namespace = own_namespace(hosting.namespace, "goal")
    nodes = ["goal_sim", "goal_agent", *["goal_recorder"] * recording.record]
    groups = [[node] for node in nodes] if hosting.separate_processes else [nodes]
    processes = [Process(group, ends_last=group == ["goal_recorder"]) for group in groups]
    processes += viewers(hosting, "goal.rviz")
    folder = claim_folder(out, "goal")
    write_settings(folder, task, learner)
    rate = run.rate or RATE_TO_WATCH * hosting.rviz
    parameters = task.model_dump() | learner.model_dump()
    parameters |= {"seed": run.seed, "rate": rate, "out": str(folder)}
    announcement = f"Goal task, topics under /{namespace}; move the goal on {GOAL_TOPIC}"
    system = System(
        processes, {"**": parameters}, namespace, folder=folder, announcement=announcement
    )
    return isolated(system, localhost_only=hosting.localhost_only)
