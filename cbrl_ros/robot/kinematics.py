"""Differential-drive kinematics. Wheels are (left, right) in m/s; poses are (x, y, yaw)."""

import numpy as np

from cbrl_ros.arrays import Floats, pairs

EVEN: Floats = np.zeros(1)  # the balance of equal wheels
MOST_LOSS = 0.5


def wheels_from_twist(
    speed: Floats | float, turn_rate: Floats | float, separation: float
) -> Floats:
    half_difference = turn_rate * (separation / 2)
    return np.stack([speed - half_difference, speed + half_difference], axis=-1)


def twist_from_wheels(wheels: Floats, separation: float) -> tuple[Floats, Floats]:
    """Forward speed in m/s and turn rate in rad/s."""
    left, right = wheels[..., 0], wheels[..., 1]
    return (left + right) / 2, (right - left) / separation


def limit_wheels(wheels: Floats, limit: float) -> Floats:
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


def traction(balance: Floats) -> Floats:
    """The share of its command that each wheel achieves. A balance of 0.3 means that the left
    wheel loses 30%, and one of -0.3 that the right does.
    """
    return 1 - np.fmin(np.fmax(balance[..., None] * [1.0, -1.0], 0), MOST_LOSS)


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
