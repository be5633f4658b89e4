"""A system around a robot, simulated or physical: its guard, and whichever nodes drive it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from cbrl_ros.bags.settings import Recording
from cbrl_ros.control.repeating import robot_and_policy
from cbrl_ros.errors import UserError
from cbrl_ros.nodes.message_types import message_class
from cbrl_ros.nodes.namespaces import checked_namespace, own_namespace
from cbrl_ros.nodes.settings import (
    Deployment,
    GazeboSettings,
    Hosting,
    RealTime,
    RobotChoice,
    Safety,
    Saving,
    Simulation,
)
from cbrl_ros.robot.guard import GuardSettings
from cbrl_ros.robot.profile import Profile, load_profile
from cbrl_ros.robot.ranges import range_message_type
from cbrl_ros.settings import all_values
from cbrl_ros.sim.faults import Faults
from cbrl_ros.sim.flaws import Imperfection
from cbrl_ros.systems.builder import Builder, Out
from cbrl_ros.systems.isolation import isolated
from cbrl_ros.systems.rviz_layout import showing_robot
from cbrl_ros.systems.system import System
from cbrl_ros.worlds.floor import floor_of
from cbrl_ros.worlds.loading import load_world
from cbrl_ros.worlds.notices import world_notices
from cbrl_ros.worlds.settings import WorldSettings

SIMULATION_GROUPS = (WorldSettings, Simulation, GazeboSettings, RealTime)
DEPLOYMENT_GROUPS = (Safety, Deployment)


@dataclass(frozen=True)
class Drivers:
    """The nodes that drive, the one that scores and ends the run, and their stored `settings`."""

    nodes: Sequence[str]
    settings: Mapping[str, Any]
    scorer: str = "scorer"
    layout: str = "drive.rviz"
    notices: Sequence[str] = field(default_factory=list)


def chosen_profile(builder: Builder) -> Profile:
    if not (robot := builder[RobotChoice].robot):
        raise UserError("Say which robot this is: give robot a shipped name or a profile file.")
    profile = load_profile(robot)
    message_class(range_message_type(profile))
    return profile


def simulated(builder: Builder, profile: Profile, drivers: Drivers, world: str, out: Out) -> System:
    """In lockstep with a simulator."""
    from cbrl_ros.sim.gazebo.flaws import with_true_wheels
    from cbrl_ros.sim.sdf import scene_of
    from cbrl_ros.systems.gazebo import FALLBACK, choose_gazebo, with_gazebo

    simulation, hosting, flaws = builder[Simulation], builder[Hosting], builder[Imperfection]
    faults = builder[Faults].changed(imperfect=flaws.imperfect)
    namespace, seed = own_namespace(hosting.namespace, "sim"), builder[RobotChoice].seed
    gazebo = choose_gazebo(simulation.sim)
    if gazebo and faults != Faults(imperfect=flaws.imperfect):
        raise UserError("Only the built-in simulator stages faults; set sim to builtin.")
    loaded = load_world(world, profile, builder[WorldSettings], seed)
    scene = scene_of(loaded, profile, seed) if gazebo else None
    start, notices = (
        floor_of(loaded, profile.radius).start_pose(seed),
        world_notices(loaded, profile),
    )
    simulator, sim_node = ("gazebo", "gazebo_sim") if gazebo else ("builtin", "sim")
    listeners = [drivers.scorer, *["recorder"] * builder[Recording].record]
    builder.add_nodes(["guard", *drivers.nodes, sim_node, *listeners])
    builder.add_rviz(drivers.layout, "view", frame="world")
    _claim(builder, profile, drivers, out, "run", all_values(flaws, builder[WorldSettings]))
    builder.give(builder[WorldSettings], world=loaded.address, simulator=simulator)
    builder.give(use_sim_time=True, lockstep=True, arm=True, wait_for=",".join(listeners))
    builder.give(real_time_factor=builder[RealTime].real_time_factor or float(hosting.rviz))
    builder.give(Imperfection(imperfect=flaws.imperfect) if gazebo else faults, to="sim")
    builder.processes = [showing_robot(each, profile, builder.folder) for each in builder.processes]
    opening = [FALLBACK] * (simulation.sim == "auto" and not gazebo)
    opening.append(f"{profile.name} in {loaded.name} ({simulator}), topics under /{namespace}")
    system = builder.system(namespace, *opening, *notices, *drivers.notices)
    if gazebo and scene:
        built = with_true_wheels(profile, seed, flaws.imperfect)
        system = with_gazebo(system, gazebo, builder[GazeboSettings], scene, built, start)
    robot_topics = (*profile.range_topics, profile.odometry_topic, profile.command_topic)
    return isolated(system, robot_topics, simulation.localhost_only)


def deployed(builder: Builder, profile: Profile, drivers: Drivers, out: Out) -> System:
    """On a robot that keeps its own time."""
    from cbrl_ros.nodes.namespace_check import refuse_second_deployment

    namespace, safety = checked_namespace(builder[Hosting].namespace), builder[Safety]
    refuse_second_deployment(namespace)
    listeners = [drivers.scorer, *["recorder"] * builder[Recording].record]
    builder.add_nodes(["guard", "watchdog", *drivers.nodes, *listeners], on_robot=True)
    builder.add_rviz(drivers.layout, "view")
    # A later run from these settings must not be armed by them.
    _claim(builder, profile, drivers, out, "deploy", all_values(safety.changed(arm=False)))
    builder.give(safety, builder[Deployment], wait_for="watchdog")
    opening = f"{profile.name}, topics under /{namespace}, results in {builder.folder}"
    return builder.system(namespace, opening, *drivers.notices)


def _claim(
    builder: Builder, profile: Profile, drivers: Drivers, out: Out, name: str, more: dict[str, Any]
) -> None:
    choice, guard = builder[RobotChoice], builder[GuardSettings]
    files = robot_and_policy(builder.claim(out, name), profile, choice.policy)
    builder.store(guard, seed=choice.seed, **more | dict(drivers.settings) | files)
    builder.give(choice, guard, builder[Saving], has_critic="pilot" not in drivers.nodes)
