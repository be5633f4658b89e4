"""Moves a robot a little, through the guard's rules, to see whether its odometry agrees."""

import math
import time
from collections.abc import Iterator

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.nodes.guard.wheels import STILL, Wheels
from cbrl_ros.nodes.namespace_check import other_guard
from cbrl_ros.nodes.settings import Safety
from cbrl_ros.robot.guard import Guard, GuardSettings
from cbrl_ros.robot.kinematics import twist_from_wheels
from cbrl_ros.robot.motion import pose_of
from cbrl_ros.tools.check_node import CheckNode
from cbrl_ros.tools.diagnosis import Report

FASTEST_MPS = 0.06
FASTEST_TURN = 0.5  # rad/s
MOVE_S = 1.0
SETTLE_S = 0.6
PATIENCE_S = 10.0
TOLERANCE = 0.3


class Hindered(Exception):
    """Why the nudge could not be finished, with the mend."""


def nudge(node: CheckNode, report: Report) -> None:
    """Forward by 6 cm or less, then left by about 30 degrees. Zero is the last thing sent."""
    profile = node.profile
    speed = min(FASTEST_MPS, profile.driving_speed / 2)
    turn = min(speed, FASTEST_TURN * profile.wheel_separation / 2)
    if objection := other_guard(node, own=0):
        report.problems.append(f"No nudge was made. {objection}")
        return
    wheels = Wheels(node, profile)
    try:
        node.spin(PATIENCE_S, lambda: not wheels.fault())
        for wanted, judge in (([speed, speed], _judge_forward), ([-turn, turn], _judge_turn)):
            told, (distance, angle) = _move(node, wheels, np.array(wanted))
            report.notes.append(
                f"Told to go {1000 * told[0]:.0f} mm and turn {math.degrees(told[1]):.0f}°, it "
                f"reports {1000 * distance:.0f} mm and {math.degrees(angle):.0f}°."
            )
            report.problems += judge(told, distance, angle)
            if report.problems:
                return
    except Hindered as hindrance:
        report.problems.append(f"The nudge was cut short: {hindrance}.")
    finally:
        wheels.stop_for_good()


def _move(node: CheckNode, wheels: Wheels, wanted: Floats) -> tuple[Floats, Floats]:
    """(distance, angle) as commanded, and as the odometry gives them."""
    profile, start = node.profile, pose_of(node.odometry.messages[-1])
    guard, told = Guard(profile, GuardSettings()), np.zeros(2)
    deadline, driven, rested = time.monotonic() + PATIENCE_S, 0.0, 0.0
    while rested < SETTLE_S:
        if time.monotonic() > deadline:
            raise Hindered("the readings or the clock stopped; mend that, and check again")
        ranges, speeds = _fresh_ranges(node), STILL
        if driven < MOVE_S and ranges is not None:
            executed = guard.step(ranges[None], wanted[None], recover=False)
            if executed.stopped[0]:
                raise Hindered("an obstacle is in the way; give the robot more room")
            speeds = executed.wheels[0]
        else:
            guard.halt()
        wheels.send(speeds)
        before = node.now()
        node.spin(min(profile.period, 0.1))
        passed = node.now() - before
        told += np.array(twist_from_wheels(speeds, profile.wheel_separation)) * passed
        driven += passed * speeds.any()
        rested += passed * (driven >= MOVE_S and not speeds.any() and ranges is not None)
    x, y, yaw = pose_of(node.odometry.messages[-1]) - start
    ahead = x * math.cos(start[2]) + y * math.sin(start[2])
    return told, np.array([ahead, math.remainder(yaw, math.tau)])


def _fresh_ranges(node: CheckNode) -> Floats | None:
    """Freshness goes by real time, so that a stopped clock stops the robot too."""
    profile = node.profile
    timeout = Safety().timeout_for(profile.sensor_period)
    if any(time.monotonic() - h.last_heard > timeout for h in (*node.sensors, node.odometry)):
        return None
    ranges = np.empty(profile.sensor_count)
    for heard, source in zip(node.sensors, node.sources, strict=True):
        ranges[source.sensors] = source.read(heard.messages[-1])
    return ranges


def _judge_forward(told: Floats, distance: float, angle: float) -> Iterator[str]:
    if abs(angle) > FASTEST_TURN * MOVE_S / 2:
        yield "Told to go straight, it turned: one wheel is reversed or stuck; mend the driver."
    else:
        reversed_mend = "Told to go forward, it went backward: reverse both wheels in the driver."
        yield from _judge(distance / told[0], reversed_mend, "distance", "wheel_radius")


def _judge_turn(told: Floats, _distance: float, angle: float) -> Iterator[str]:
    reversed_mend = "Told to turn left, it turned right: swap the two wheels in the driver."
    yield from _judge(angle / told[1], reversed_mend, "turn", "wheel_separation")


def _judge(ratio: float, reversed_mend: str, quantity: str, size: str) -> Iterator[str]:
    if abs(ratio) < 0.1:
        yield (
            "The robot did not move: switch its motors on and release its own stop; if it takes "
            "TwistStamped, synchronise the clocks, since it drops commands with old stamps."
        )
    elif ratio < 0:
        yield reversed_mend
    elif not abs(ratio - 1) <= TOLERANCE:
        yield (
            f"The odometry gives {ratio:.0%} of the {quantity} commanded: see that {size} is "
            "right in the profile and in the driver, and that no speed limit is lower."
        )
