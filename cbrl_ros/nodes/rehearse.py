"""Runs a rehearsal robot until it is told to end."""

from collections.abc import Callable
from typing import Any

from rclpy.node import Node

from cbrl_ros.errors import UserError
from cbrl_ros.nodes.isolation import checked_namespace
from cbrl_ros.nodes.rehearsal import RehearsalRobot
from cbrl_ros.nodes.standalone import own_context
from cbrl_ros.robot.profile import Profile
from cbrl_ros.sim.rehearsal_settings import RehearsalSettings
from cbrl_ros.sim.scoring import score_phase
from cbrl_ros.worlds.world import World

DISCOVERY_S = 1.5


def rehearse(
    profile: Profile,
    world: World,
    settings: RehearsalSettings,
    seed: int,
    namespace: str,
    announce: Callable[[], None],
) -> dict[str, Any]:
    """Gives the figures of the robot's true path."""
    with own_context() as (context, ending):
        options: dict[str, Any] = {"context": context, "namespace": checked_namespace(namespace)}
        probe = Node("rehearsal_probe", **options)
        ending.wait(DISCOVERY_S)
        _refuse_other_robots(probe, profile, own=0)
        probe.destroy_node()
        robot = RehearsalRobot(profile, world, settings, seed, **options)
        robot.repeat(1.0, lambda: _refuse_other_robots(robot, profile, own=1))
        announce()
        try:
            robot.run(ending.is_set)
        finally:
            robot.destroy_node()
    return score_phase(robot.trace(), profile.period, robot.robot.simulator.floor)


def _refuse_other_robots(node: Node, profile: Profile, own: int) -> None:
    """A real robot on the same topics would be steered by the simulated one's sensors."""
    for topic in (*profile.range_topics, profile.odometry_topic):
        if node.count_publishers(name := node.resolve_topic_name(topic)) > own:
            raise UserError(f"Another robot publishes {name}; give another --namespace.")
