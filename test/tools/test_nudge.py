"""What cbrl check --nudge finds, on simulated robots with no DDS."""

import math
from types import SimpleNamespace as Message

import numpy as np
import pytest
from surveyed import SHIPPED, SONAR, SimulatedLink, robot_named

from cbrl_ros.robot.survey.readings import quaternion_problem
from cbrl_ros.tools.diagnosis import resting_findings

BURGER, BASE, KHEPERA = map(robot_named, ("turtlebot3", "ros2_control", "khepera"))


def with_posts(readings):
    readings[[74, 75, 104, 105, 254, 255, 284, 285]] = 0.165
    return readings


def with_one_mast(readings):
    readings[170:185] = 0.17
    return readings


def with_zeros(readings):
    return np.where(
        np.random.default_rng(int(1e6 * readings[90] % 999)).random(360) < 0.02, 0, readings
    )


@pytest.mark.parametrize("name", [*SHIPPED, "sonar"])
@pytest.mark.parametrize("seed", [0, 1])
def test_a_working_robot_passes_and_touches_nothing(name, seed):
    link = SimulatedLink(robot_named(name), seed, imperfect=bool(seed))
    assert link.check(link.truth)[0] == []
    assert not link.touched
    assert math.hypot(*link.robot.simulator.odometry[0, :2]) < 0.04


@pytest.mark.parametrize(
    ("profile", "truth", "quirk", "line"),
    [
        (BURGER, {"scan_yaw": 180}, None, "backward: set 'scan_yaw: 180'"),
        (BASE, {"scan_yaw": -90}, None, "'scan_yaw: -90'"),
        (BURGER, {"scan_upside_down": True}, None, "mirrored: set 'scan_upside_down: true'"),
        (BURGER, {}, lambda r: 1000 * r, "millimetres: set 'range_scale: 0.001'"),
        (BURGER, {}, with_posts, "'scan_ignore_within: 0.1"),
        (BURGER, {}, with_one_mast, "'scan_ignore_within: 0.19'"),
        (BASE, {}, with_zeros, "'nothing_seen: [0, inf]'"),
        (SONAR, {}, lambda r: 100 * r, "centimetres: set 'range_scale: 0.01'"),
        (SONAR, {}, lambda r: r / 0.0254, "inches"),
        (SONAR, {}, lambda r: 2 * r, "'range_scale: 0.5"),
        (SONAR, {}, lambda r: np.where(r > 0.8, 0, r), "'nothing_seen: [0, inf]'"),
        (SONAR, {}, lambda r: r[::-1], "mirrored: set 'sensor_bearings: [-70, -35, 0, 35, 70]'"),
        (KHEPERA, {}, lambda r: np.roll(r, 1), "ir0 points at 1"),
    ],
)
def test_a_quirk_is_named_with_the_line_that_fixes_it(profile, truth, quirk, line):
    def link():
        return SimulatedLink(profile.changed(**truth), quirk=quirk)

    first = link()
    problems, nudge = first.check(profile)
    assert line in problems[-1] and not first.touched
    assert link().check(nudge.profile)[0] == []


@pytest.mark.parametrize(
    ("wiring", "verdict"),
    [
        ([[-1, 0], [0, -1]], "went backward"),
        ([[0, 1], [1, 0]], "swap the two wheels"),
        ([[-1, 0], [0, 1]], "one wheel is reversed"),
        ([[0, 0], [0, 1]], "reversed or stuck"),
        ([[0.4, 0], [0, 0.4]], "wheel_radius"),
        ([[0, 0], [0, 0]], "did not move"),
    ],
)
@pytest.mark.parametrize("profile", [KHEPERA, BURGER], ids=["khepera", "turtlebot3"])
def test_a_nudge_tells_how_the_wheels_are_wired(profile, wiring, verdict):
    link = SimulatedLink(profile, wiring=wiring)
    (problem,), _ = link.check(profile)
    assert verdict in problem and not link.touched


@pytest.mark.parametrize(
    ("factor", "cause"), [(100, "is not that of the rest"), (math.inf, "never saw the wall")]
)
def test_one_sensor_that_differs_from_the_rest_is_named(factor, cause):
    problems, _ = SimulatedLink(SONAR, quirk=lambda r: r * [1, factor, 1, 1, 1]).check(SONAR)
    assert f"sonar/s1 {cause}" in problems[0]


def test_sensors_that_all_look_backward_are_named():
    truth = SONAR.model_copy(update={"sensor_bearings": (-110, -145, 180, 145, 110)})
    (problem,), _ = SimulatedLink(truth).check(SONAR)
    assert "back for its front" in problem


def test_a_noisy_scanner_with_room_for_only_a_short_drive_is_given_no_scale():
    assert SimulatedLink(BURGER, 14, imperfect=True).check(BURGER)[0] == []


def test_angles_in_degrees_are_named():
    (heard,) = SimulatedLink(BURGER).sensors
    heard.messages[-1].angle_increment = 1.0
    assert "in degrees" in str(resting_findings([heard], BURGER)[0])


@pytest.mark.parametrize("name", ["epuck2", "thymio", "create3"])
def test_short_sensors_are_tested_only_near_a_wall(name):
    link = SimulatedLink(robot_named(name))
    assert not link.check(link.truth)[1].is_complete
    link.put_near_wall()
    problems, nudge = link.check(link.truth)
    assert nudge.is_complete and not problems and not link.touched


def test_a_wide_dead_band_is_measured_and_passes():
    problems, nudge = SimulatedLink(BURGER.changed(dead_band=0.08)).check(BURGER)
    assert problems == [] and "dead band" in nudge.notes[-1]
    assert nudge.mover.dead_band == pytest.approx(0.08, abs=0.006)


@pytest.mark.parametrize(
    ("z_and_w", "is_wrong"),
    [
        (lambda yaw: (math.sin(yaw / 2), math.cos(yaw / 2)), False),
        (lambda yaw: (2 * math.sin(yaw / 2), 2 * math.cos(yaw / 2)), False),
        (lambda yaw: (0, 0), True),
        (lambda yaw: (math.sin(yaw / 2), 0), True),
        (lambda yaw: (yaw, 1), True),
    ],
)
def test_a_quaternion_that_gives_no_heading_is_named(z_and_w, is_wrong):
    turns = [Message(x=0, y=0, z=z, w=w) for z, w in map(z_and_w, (0.1, 0.5, math.pi))]
    odometry = [Message(pose=Message(pose=Message(orientation=turn))) for turn in turns]
    assert ("quaternion" in quaternion_problem(odometry)) == is_wrong
