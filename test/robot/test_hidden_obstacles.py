"""The guard among things that move."""

import numpy as np
import pytest

from cbrl_ros.robot.guard import Guard, GuardSettings
from cbrl_ros.robot.profile import load_profile

BURGER, KHEPERA = load_profile("turtlebot3"), load_profile("khepera")
BEHIND, APPROACH = 6, [0.2, 0.17, 0.14, 0.11, 0.09]


def seeing(profile, sensor=0, distance=None):
    ranges = np.full((1, profile.sensor_count), profile.sensor_reach)
    ranges[0, sensor] = profile.sensor_reach if distance is None else distance
    return ranges


def stood_through(profile, sensor, distances):
    guard = Guard(profile, GuardSettings())
    for distance in distances:
        guard.step(seeing(profile, sensor, distance), np.zeros((1, 2)))
    return guard


def moves(guard, profile, speed):
    return guard.step(seeing(profile), np.full((1, 2), speed), recover=False).wheels.any()


def test_it_does_not_reverse_into_what_walked_into_the_blind_zone_but_may_drive_away():
    guard = stood_through(BURGER, BEHIND, APPROACH + [None] * BURGER.steps_in(0.1))
    assert not moves(guard, BURGER, -0.1)
    assert moves(guard, BURGER, 0.1)


@pytest.mark.parametrize("then", [[None] * 5 + APPROACH[::-1], [None] * BURGER.steps_in(0.2)])
def test_a_hidden_obstacle_is_forgotten_once_it_is_seen_to_leave_or_after_a_while(then):
    assert moves(stood_through(BURGER, BEHIND, APPROACH + then), BURGER, -0.1)


def test_what_stood_ahead_and_has_gone_is_not_kept_as_a_wall():
    guard = stood_through(KHEPERA, 2, [0.02] * 20 + [None] * 20)
    assert all(moves(guard, KHEPERA, 0.2) for _ in range(10))


@pytest.mark.parametrize(("beside", "reverses"), [(None, True), (0.06, False)])
def test_a_recovery_does_not_reverse_if_something_just_passed_behind(beside, reverses):
    guard, forward = Guard(KHEPERA, GuardSettings()), np.full((1, 2), 0.3)
    readings = [seeing(KHEPERA, 0, beside)] * 10 + [seeing(KHEPERA)] * 3
    readings += [seeing(KHEPERA, 2, 0.03)] * 5
    speeds = [guard.step(ranges, forward).wheels.sum() for ranges in readings]
    assert (min(speeds) < -0.01) == reverses
