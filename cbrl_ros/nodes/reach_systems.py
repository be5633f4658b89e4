"""The systems that drive to goals: those that learn to drive, with another actor and no critic."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from cbrl_ros.bags.settings import Recording
from cbrl_ros.control.controllers import BASELINES, GOAL_POLICIES, make_agent
from cbrl_ros.control.repeating import robot_and_policy
from cbrl_ros.control.schedule import MAX_MINUTES, Schedule
from cbrl_ros.control.topics import GOAL_POSE
from cbrl_ros.errors import UserError
from cbrl_ros.nodes.settings import (
    Deployment,
    GazeboSettings,
    Goals,
    Hosting,
    OpenSchedule,
    Pace,
    RealRobotChoice,
    RobotChoice,
    Safety,
    Saving,
    Simulation,
)
from cbrl_ros.nodes.systems import robot_system, simulated_system
from cbrl_ros.nodes.table import Process, System
from cbrl_ros.results import write_settings
from cbrl_ros.robot.guard import GuardSettings
from cbrl_ros.robot.profile import load_profile
from cbrl_ros.settings import Settings, inherited, setting
from cbrl_ros.tasks.reach import Reach
from cbrl_ros.workspace import install_hint

REPLACED = ("actor", "scorer", "recorder", "view")
POLICY_HELP = f"What drives: {GOAL_POLICIES}. Required."


class SimulatedChoice(RobotChoice):
    policy: str = setting("", POLICY_HELP)


class RealChoice(RealRobotChoice):
    policy: str = setting("", POLICY_HELP)


class SimulatedSchedule(Schedule):
    learn_minutes: float = inherited(Schedule, "learn_minutes", 0.0)


class RealSchedule(OpenSchedule):
    learn_minutes: float = inherited(Schedule, "learn_minutes", 0.0)


class SimulatedGoals(Goals):
    goals: str = inherited(Goals, "goals", "random")


_COMMON = (Hosting, GuardSettings, Saving, Recording)
SIMULATED_GROUPS = (
    *(SimulatedChoice, SimulatedGoals, SimulatedSchedule),
    *(Simulation, GazeboSettings, Pace, *_COMMON),
)
ROBOT_GROUPS = (RealChoice, Goals, RealSchedule, Safety, Deployment, *_COMMON)


def simulated_reach(world: str, out: str | Path | None, settings: Iterable[Settings]) -> System:
    """`settings` has one of each of SIMULATED_GROUPS."""
    choice, goals, schedule, simulation, gazebo, pace, *rest = list[Settings](settings)
    assert isinstance(goals, Goals) and isinstance(pace, Pace)
    if goals.goals == GOAL_POSE:
        # A person gives the goals, in their own time.
        pace = pace.changed(real_time_factor=pace.real_time_factor or 1)
        if "drive_minutes" not in schedule.model_fields_set:
            schedule = schedule.changed(drive_minutes=MAX_MINUTES)
    rest = [simulation, gazebo, pace, *rest]
    return _reaching(
        lambda own: simulated_system(world, out, own),
        [choice, goals, schedule, *rest],
    )


def robot_reach(out: str | Path | None, settings: Sequence[Settings]) -> System:
    """`settings` has one of each of ROBOT_GROUPS."""
    if settings[1] == Goals(goals="random"):
        raise UserError("A robot does not know where there is room for random goals; give a route.")
    return _reaching(lambda own: robot_system(out, own), settings)


def _reaching(build: Callable[[list[Settings]], System], settings: Sequence[Settings]) -> System:
    choice, goals, schedule, *rest = settings
    assert isinstance(choice, RobotChoice) and isinstance(schedule, Schedule)
    if not choice.policy:
        raise UserError(f"Say what drives: give policy {GOAL_POLICIES}.")
    if choice.robot:
        make_agent(choice.policy).attach(Reach(robot=choice.robot))
    if schedule.learn_minutes and choice.policy in BASELINES:
        raise UserError(f"'{choice.policy}' cannot learn; give a policy file, or no learning time.")
    if schedule.learn_minutes and find_spec("torch") is None:
        raise UserError(f"Learning needs torch: {install_hint('td3')}, or give no learning time.")
    system = build([choice.changed(policy=""), schedule, *rest])
    assert system.folder
    guard = next(group for group in rest if isinstance(group, GuardSettings))
    files = robot_and_policy(system.folder, load_profile(choice.robot), choice.policy)
    write_settings(system.folder, choice, goals, schedule, guard, **files)
    shared = {**system.parameters["**"], **goals.model_dump(), "policy": choice.policy}
    topic = f"/{system.namespace}/{GOAL_POSE}".replace("//", "/")
    return replace(
        system,
        processes=[_adapted(p) for p in system.processes if list(p.nodes) != ["critic"]],
        parameters={**system.parameters, "**": shared},
        announcement=f"{system.announcement}\nGoals are taken on {topic}",
    )


def _adapted(process: Process) -> Process:
    nodes = [f"reach_{n}" if n in REPLACED else n for n in process.nodes if n != "critic"]
    if process.label == "rviz":
        command = [word.replace("drive.rviz", "reach.rviz") for word in process.command]
        return replace(process, command=command)
    return replace(process, nodes=nodes)
