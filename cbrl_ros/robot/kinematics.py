"""Differential-drive kinematics. Wheels are (left, right) in m/s; poses are (x, y, yaw)."""

from typing import Any

import numpy as np

from cbrl_ros.arrays import Floats, pairs, wrapped
from cbrl_ros.robot.jumps import jumped
from cbrl_ros.robot.profile import Profile


def wheels_from_twist(
    speed: Floats | float, turn_rate: Floats | float, separation: float
) -> Floats:
    half_difference = turn_rate * (separation / 2)
    return np.stack([speed - half_difference, speed + half_difference], axis=-1)


def twist_from_wheels(wheels: Floats, separation: float) -> tuple[Floats, Floats]:
    """Forward speed in m/s and turn rate in rad/s."""
    left, right = wheels[..., 0], wheels[..., 1]
    return (left + right) / 2, (right - left) / separation


def limit_wheels(wheels: Floats, limit: Floats | float) -> Floats:
    """Scales both wheels by one factor, which keeps the curve, so that neither passes `limit`."""
    fastest = np.abs(wheels).max(axis=-1, keepdims=True)
    return (wheels * (limit / np.maximum(fastest, limit))).clip(-limit, limit)


def wheels_of_action(action: Floats, turn_share: float, top_speed: float) -> Floats:
    """An action is (speed, turn): speed -1 stands still and 1 is the top; turn 1 is hard left."""
    speed, turn = (1 + action[:, 0]) / 2, turn_share * action[:, 1].astype(float)
    return limit_wheels(pairs(speed - turn, speed + turn), 1.0) * top_speed


def action_of_wheels(wheels: Floats, turn_share: float, top_speed: float) -> Floats:
    left, right = wheels.T / top_speed
    return pairs(left + right - 1, (right - left) / (2 * turn_share))


def wheel_travel(before: Floats, after: Floats, profile: Profile, seconds: float) -> Floats:
    """How far each wheel went between two poses; NaN if that is a jump in so short a time."""
    move = after - before
    turn = wrapped(move[..., 2])
    heading = before[..., 2] + turn / 2
    chord = move[..., 0] * np.cos(heading) + move[..., 1] * np.sin(heading)
    ahead = chord * (turn / 2 + 1e-9) / np.sin(turn / 2 + 1e-9)
    aside = turn * (profile.wheel_separation / 2)
    jumps = jumped(move, seconds, profile.max_wheel_speed, profile.wheel_separation)
    return np.where(jumps[..., None], np.nan, pairs(ahead - aside, ahead + aside))


def seen_after(travel: Floats, separation: float) -> tuple[Any, Any]:
    """(a, b), such that a point x + iy is at a (x + iy) + b once the wheels have gone so far."""
    left, right = travel[..., 0], travel[..., 1]
    half_turn = np.exp((left - right) * (0.5j / separation))
    return half_turn * half_turn, (left + right) * -0.5 * half_turn


def advance_pose(pose: Floats, wheels: Floats, separation: float, duration: float) -> Floats:
    """The exact arc of constant wheel speeds."""
    speed, turn_rate = twist_from_wheels(wheels, separation)
    turn = turn_rate * duration
    chord = speed * duration * np.sinc(turn / (2 * np.pi))
    direction = pose[..., 2] + turn / 2
    return pose + np.stack([chord * np.cos(direction), chord * np.sin(direction), turn], axis=-1)


def carried(point: Floats, source: Floats, target: Floats) -> Floats:
    """`point` in another frame, given the robot's pose in the first frame and in that one."""
    offset = (point - source[..., :2]) @ [1, 1j] * np.exp(1j * (target[..., 2] - source[..., 2]))
    moved: Floats = target[..., :2] + pairs(offset.real, offset.imag)
    return moved
