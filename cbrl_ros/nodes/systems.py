"""Which nodes make which system. `cbrl` and the launch files both start what is built here."""

from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from shutil import which
from typing import Any, TypeVar

from cbrl_ros.bags.settings import Recording
from cbrl_ros.control.controllers import esn_agent
from cbrl_ros.control.repeating import robot_and_policy
from cbrl_ros.control.schedule import Schedule
from cbrl_ros.control.settings import LearnerSettings
from cbrl_ros.errors import UserError
from cbrl_ros.files import share_folder
from cbrl_ros.nodes.isolation import checked_namespace, isolated, own_namespace
from cbrl_ros.nodes.message_types import message_class
from cbrl_ros.nodes.settings import (
    Deployment,
    GazeboSettings,
    Hosting,
    OpenSchedule,
    Pace,
    RealRobotChoice,
    RobotChoice,
    Safety,
    Saving,
    Simulation,
)
from cbrl_ros.nodes.table import Process, System
from cbrl_ros.results import claim_folder, write_settings
from cbrl_ros.robot.guard import GuardSettings
from cbrl_ros.robot.profile import Profile, load_profile
from cbrl_ros.robot.ranges import range_message_type
from cbrl_ros.settings import Settings
from cbrl_ros.sim.faults import Faults
from cbrl_ros.sim.sdf import load_scene
from cbrl_ros.worlds.floor import Floor

Group = TypeVar("Group", bound=Settings)

_LEARNER = (LearnerSettings, GuardSettings, Saving, Recording)
SIMULATED_GROUPS = (
    RobotChoice,
    Schedule,
    Simulation,
    GazeboSettings,
    Faults,
    Pace,
    Hosting,
    *_LEARNER,
)
ROBOT_GROUPS = (RealRobotChoice, OpenSchedule, Safety, Deployment, Hosting, *_LEARNER)


def simulated_system(world: str, out: str | Path | None, settings: Iterable[Settings]) -> System:
    """A robot that learns in a simulator, in lockstep. Every input is checked before it starts."""
    from cbrl_ros.nodes.gazebo_system import FALLBACK, choose_gazebo, with_gazebo

    run = _Run(settings)
    simulation, hosting = run[Simulation], run[Hosting]
    namespace = own_namespace(hosting.namespace, "sim")
    scene = load_scene(world)
    loaded = scene.world
    start = Floor(loaded, run.profile.radius).start_pose(run[RobotChoice].seed)
    gazebo = choose_gazebo(simulation.sim)
    if gazebo and run[Faults] != Faults():
        raise UserError("Only the built-in simulator stages faults; set sim to builtin.")
    simulator, sim_node = ("gazebo", "gazebo_sim") if gazebo else ("builtin", "sim")
    listeners = ["scorer", "recorder"] if run[Recording].record else ["scorer"]
    nodes = ["guard", "critic", "actor", sim_node, *listeners]
    groups = [[node] for node in nodes] if simulation.separate_processes else [nodes]
    processes = [Process(g, ends_last=g == ["recorder"]) for g in groups]
    processes += viewers(hosting, "drive.rviz", "view", frame="world")
    folder = run.claim(out, "run", run[Faults])
    parameters = run.parameters(folder) | {
        "use_sim_time": True,
        "lockstep": True,
        "arm": True,
        "world": str(loaded.path),
        "simulator": simulator,
        "wait_for": ",".join(listeners),
        "real_time_factor": run[Pace].real_time_factor or float(hosting.rviz),
    }
    skipped = "".join(f"\nLeft out of the 2D world: {part}" for part in loaded.unused)
    announcement = f"{run.profile.name} in {loaded.name} ({simulator}), topics under /{namespace}"
    if simulation.sim == "auto" and not gazebo:
        announcement = f"{FALLBACK}\n{announcement}"
    by_node = {"**": parameters} | ({} if gazebo else {"sim": run[Faults].model_dump()})
    system = System(
        processes, by_node, namespace, folder=folder, announcement=announcement + skipped
    )
    profile = run.profile
    if gazebo:
        system = with_gazebo(system, gazebo, run[GazeboSettings], scene, profile, start)
    robot_topics = (*profile.range_topics, profile.odometry_topic, profile.command_topic)
    return isolated(system, robot_topics, simulation.localhost_only)


def robot_system(out: str | Path | None, settings: Iterable[Settings]) -> System:
    """The same learner on a robot that keeps its own time. No node can hold up another."""
    run = _Run(settings)
    from cbrl_ros.nodes.namespace_check import refuse_second_deployment

    namespace = checked_namespace(run[Hosting].namespace)
    refuse_second_deployment(namespace)
    processes = [Process([node]) for node in ("guard", "watchdog", "critic", "actor", "scorer")]
    if run[Recording].record:
        processes.append(Process(["recorder"], optional=True, ends_last=True))
    processes += viewers(run[Hosting], "drive.rviz", "view")
    # A later run from these settings must not be armed by them.
    folder = run.claim(out, "deploy", run[Safety].changed(arm=False))
    parameters = run.parameters(folder) | run[Safety].model_dump() | run[Deployment].model_dump()
    parameters["wait_for"] = "watchdog"
    announcement = f"{run.profile.name}, topics under /{namespace}, results in {folder}"
    return System(
        processes, {"**": parameters}, namespace, folder=folder, announcement=announcement
    )


def viewers(hosting: Hosting, layout: str, *nodes: str, frame: str = "") -> list[Process]:
    """RViz with a layout from config/, if it was asked for, and the nodes that draw for it."""
    if not hosting.rviz:
        return []
    if not which("rviz2"):
        raise UserError("RViz is not installed: install ros-$ROS_DISTRO-rviz2, or leave rviz out.")
    command = [
        "rviz2",
        "-d",
        str(share_folder() / "config" / layout),
        *(["-f", frame] if frame else []),
    ]
    drawing = [Process([node], optional=True) for node in nodes]
    return [*drawing, Process(command=command, label="rviz", optional=True)]


class _Run:
    """The settings of one run, checked against each other. `run[Group]` gives that group's."""

    def __init__(self, settings: Iterable[Settings]) -> None:
        import_module("rclpy")  # its absence is told before anything else
        self._settings = list(settings)
        choice, self.schedule = self[RobotChoice], self[Schedule]
        if not choice.robot:
            raise UserError("Say which robot this is: give robot a shipped name or a profile file.")
        self.profile: Profile = load_profile(choice.robot)
        message_class(range_message_type(self.profile))
        self.learner = esn_agent(choice.policy, self.profile, self[LearnerSettings]).settings
        if choice.policy and "learn_minutes" not in self.schedule.model_fields_set:
            self.schedule = self.schedule.changed(learn_minutes=0)
        minutes = (self.schedule.learn_minutes, self.schedule.drive_minutes)
        if not any(map(self.profile.steps_in, minutes)):
            raise UserError("There is nothing to do: give a learning time or a driving time.")

    def __getitem__(self, group: type[Group]) -> Group:
        return next((s for s in self._settings if isinstance(s, group)), None) or group()

    def claim(self, out: str | Path | None, name: str, more: Settings) -> Path:
        folder = claim_folder(out, name)
        groups = (self[RobotChoice], self.schedule, self.learner, self[GuardSettings], more)
        files = robot_and_policy(folder, self.profile, self[RobotChoice].policy)
        write_settings(folder, *groups, **files)
        return folder

    def parameters(self, folder: Path) -> dict[str, Any]:
        groups = (self[RobotChoice], self.schedule, self.learner, self[GuardSettings], self[Saving])
        values = {name: value for group in groups for name, value in group.model_dump().items()}
        return values | {"out": str(folder)}
