"""Runs a rehearsal robot until it is told to end."""

from collections.abc import Callable
from typing import Any

from rclpy.node import Node

from cbrl_ros.nodes.namespace_check import NamespaceCheck, other_robot
from cbrl_ros.nodes.namespaces import checked_namespace
from cbrl_ros.robot.profile import Profile
from cbrl_ros.sim.rehearsal_settings import RehearsalSettings
from cbrl_ros.sim.scoring import score_phase
from cbrl_ros.tools.rehearsal import RehearsalRobot
from cbrl_ros.tools.standalone import own_context
from cbrl_ros.worlds.world import World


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
        NamespaceCheck(lambda: other_robot(probe, profile, own=0)).wait(probe)
        robot = RehearsalRobot(profile, world, settings, seed, **options)
        alone = NamespaceCheck(lambda: other_robot(robot, profile, own=1))
        robot.repeat(1.0, alone.check)
        announce()
        try:
            robot.run(lambda: ending.is_set() or alone.failed)
        finally:
            robot.destroy_node()
    alone.raise_if_failed()
    return score_phase(robot.trace(), profile.period, robot.robot.simulator.floor)
