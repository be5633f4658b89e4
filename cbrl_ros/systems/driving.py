"""An agent drives the robot in a task: `cbrl run`, `deploy`, `reach run` and `reach deploy`."""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from cbrl_ros.bags.settings import Recording
from cbrl_ros.control.controllers import BASELINES, GOAL_POLICIES, make_agent
from cbrl_ros.control.esn import EsnActorCritic
from cbrl_ros.control.repeating import agent_and_task
from cbrl_ros.control.schedule import MAX_MINUTES, Schedule
from cbrl_ros.control.settings import AgentChoice, LearnerSettings
from cbrl_ros.control.topics import GOAL_POSE
from cbrl_ros.errors import Notice, UserError
from cbrl_ros.navigation.maps import read_map_points
from cbrl_ros.nodes.settings import Goals, Hosting, OpenSchedule, RealTime, RobotChoice, Saving
from cbrl_ros.robot.guard import GuardSettings
from cbrl_ros.settings import Settings, all_values, given_values, inherited, setting
from cbrl_ros.sim.faults import Faults
from cbrl_ros.sim.flaws import Imperfection
from cbrl_ros.sim.random_goals import check_goals
from cbrl_ros.systems.builder import Builder, Out
from cbrl_ros.systems.robot import (
    DEPLOYMENT_GROUPS,
    SIMULATION_GROUPS,
    Drivers,
    chosen_profile,
    deployed,
    simulated,
)
from cbrl_ros.systems.system import System
from cbrl_ros.tasks.catalogue import make_robot_task
from cbrl_ros.tasks.routes import RouteSettings, SimulatedRoute
from cbrl_ros.workspace import install_hint
from cbrl_ros.worlds.loading import load_world
from cbrl_ros.worlds.settings import WorldSettings


class RealRobotChoice(RobotChoice):
    robot: str = setting("", "A shipped robot, or a profile file. Required.")


class ReachChoice(RobotChoice):
    policy: str = setting("", f"What drives: {GOAL_POLICIES}. With none, it learns.")


class RealReachChoice(RealRobotChoice):
    policy: str = inherited(ReachChoice, "policy", "")


class RandomGoalsFirst(Goals):
    goals: str = inherited(Goals, "goals", "random")


_COMMON = (Hosting, GuardSettings, Saving, Recording)
_LEARNER = (AgentChoice, LearnerSettings, *_COMMON)
RUN_GROUPS = (RobotChoice, Schedule, *SIMULATION_GROUPS, Faults, *_LEARNER)
DEPLOY_GROUPS = (RealRobotChoice, OpenSchedule, *DEPLOYMENT_GROUPS, *_LEARNER)
REACH_RUN_GROUPS = (
    ReachChoice,
    RandomGoalsFirst,
    Schedule,
    SimulatedRoute,
    *SIMULATION_GROUPS,
    Imperfection,
    *_COMMON,
)
REACH_DEPLOY_GROUPS = (
    RealReachChoice,
    Goals,
    OpenSchedule,
    RouteSettings,
    *DEPLOYMENT_GROUPS,
    *_COMMON,
)


def driving_system(out: Out, settings: Iterable[Settings], world: str | None = None) -> System:
    """In a simulated `world`, or else on a physical robot."""
    builder = Builder(settings)
    if builder[AgentChoice].task == "reach":
        raise UserError("For goals, use cbrl reach, or the launch files that are named for it.")
    return _system(builder, out, world, agent_and_task(**all_values(builder[AgentChoice])))


def reach_system(out: Out, settings: Iterable[Settings], world: str | None = None) -> System:
    builder = Builder(settings)
    goals = builder[Goals]
    if world is None and goals.goals == "random":
        raise UserError("A robot does not know where there is room for random goals; give a route.")
    if world is not None and goals.goals == GOAL_POSE:  # a person gives them, in their own time
        builder.change(RealTime, real_time_factor=builder[RealTime].real_time_factor or 1)
        if "drive_minutes" not in builder[Schedule].model_fields_set:
            builder.change(Schedule, drive_minutes=MAX_MINUTES)
        if not (
            builder[RobotChoice].policy or "learn_minutes" in builder[Schedule].model_fields_set
        ):
            builder.change(Schedule, learn_minutes=MAX_MINUTES)
    if world is not None and goals.route:
        profile = chosen_profile(builder)
        loaded = load_world(world, profile, builder[WorldSettings], builder[RobotChoice].seed)
        check_goals(loaded, profile, goals.route)
    builder.change(AgentChoice, task="reach")
    if (route := builder[RouteSettings]).map:
        read_map_points(route.map)
        route = route.changed(map=str(Path(route.map).expanduser().absolute()))
    builder.give(goals, route)
    system = _system(builder, out, world, all_values(goals, route))
    topic = f"/{system.namespace}/{GOAL_POSE}".replace("//", "/")
    return replace(system, announcement=f"{system.announcement}\nGoals are taken on {topic}")


def _system(builder: Builder, out: Out, world: str | None, stored: dict[str, str]) -> System:
    profile, policy = chosen_profile(builder), builder[RobotChoice].policy
    choice, given = builder[AgentChoice], given_values(builder[LearnerSettings])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", Notice)  # they go into the announcement
        task = make_robot_task(choice.task, robot=profile)
        agent = make_agent(policy, choice.agent, **given).attach(task)
    if policy and "learn_minutes" not in builder[Schedule].model_fields_set:
        builder.change(Schedule, learn_minutes=0)
    schedule, has_critic = (
        builder[Schedule],
        isinstance(agent, EsnActorCritic) and not task.has_goals,
    )
    if not any(map(profile.steps_in, (schedule.learn_minutes, schedule.drive_minutes))):
        raise UserError("There is nothing to do: give a learning time or a driving time.")
    if schedule.learn_minutes and policy in BASELINES and not has_critic:
        raise UserError(f"'{policy}' cannot learn; give a policy file, or no learning time.")
    if (
        agent.kind == "td3"
        and (schedule.learn_minutes or not agent.origin)
        and not find_spec("torch")
    ):
        raise UserError(f"Learning needs torch: {install_hint('td3')}, or give no learning time.")
    learner = all_values(agent.settings) if has_critic else given
    builder.give(choice, schedule, **learner)
    drivers = Drivers(
        ["critic", "actor"] if has_critic else ["pilot"],
        all_values(schedule) | learner | stored,
        layout="reach.rviz" if task.has_goals else "drive.rviz",
        notices=agent.notices(),
    )
    if world is None:
        return deployed(builder, profile, drivers, out)
    return simulated(builder, profile, drivers, world, out)
