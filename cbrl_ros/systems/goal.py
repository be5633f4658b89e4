"""The system of the goal task, for `cbrl run goal` and goal.launch.py."""

from collections.abc import Iterable
from importlib import import_module
from importlib.util import find_spec

from cbrl_ros.bags.settings import Recording
from cbrl_ros.control.topics import GOAL_POSE
from cbrl_ros.errors import UserError
from cbrl_ros.experiments.goal.runs import Sweep
from cbrl_ros.experiments.goal.settings import GoalSettings, with_preset
from cbrl_ros.learning.td3.settings import Td3Settings
from cbrl_ros.nodes.namespaces import own_namespace
from cbrl_ros.nodes.settings import RATE_TO_WATCH, GoalRun, Hosting, Isolation
from cbrl_ros.settings import Settings
from cbrl_ros.systems.builder import Builder, Out
from cbrl_ros.systems.isolation import isolated
from cbrl_ros.systems.system import System
from cbrl_ros.workspace import install_hint

GOAL_GROUPS = (GoalRun, Hosting, Isolation, Recording, GoalSettings, Td3Settings)


def goal_system(out: Out, settings: Iterable[Settings]) -> System:
    builder = Builder(settings)
    if find_spec("torch") is None:
        raise UserError(f"The goal task needs torch: {install_hint('td3')}.")
    run, hosting = builder[GoalRun], builder[Hosting]
    task, learner = with_preset(builder[GoalSettings], builder[Td3Settings])
    # This refuses an agent that cannot be trained.
    import_module("cbrl_ros.experiments.goal.training").run_of(Sweep.of(task, learner, [(0, 0)]))
    namespace = own_namespace(hosting.namespace, "goal")
    builder.add_nodes(["goal_sim", "goal_agent", *["goal_recorder"] * builder[Recording].record])
    builder.add_rviz("goal.rviz")
    builder.claim(out, "goal")
    builder.store(task, learner)
    builder.give(task, learner, seed=run.seed, rate=run.rate or RATE_TO_WATCH * hosting.rviz)
    opening = f"Goal task, topics under /{namespace}; move the goal on {GOAL_POSE}"
    return isolated(builder.system(namespace, opening), (), builder[Isolation].localhost_only)
