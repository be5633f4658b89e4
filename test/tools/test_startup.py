"""The comparison of ranges with motion in a deployment's first seconds."""

import numpy as np
import pytest
from surveyed import SONAR, SimulatedLink, robot_named

from cbrl_ros.robot.survey.startup import StartupCheck

BURGER = robot_named("turtlebot3")


@pytest.mark.parametrize("name", ["turtlebot3", "ros2_control", "khepera", "sonar"])
def test_an_imperfect_robot_raises_no_alarm_and_soon_has_its_full_speed(name):
    profile = robot_named(name)
    assert StartupCheck(profile).speed_share == 0.5
    startup = SimulatedLink(profile, 3, imperfect=True).deploy(profile, 8)
    assert (startup.contradiction, startup.speed_share) == ("", 1)


@pytest.mark.parametrize(
    ("profile", "truth", "quirk", "line"),
    [
        (BURGER, {"scan_yaw": 180}, None, "scan_yaw: 180"),
        (BURGER, {"scan_yaw": 90}, None, "turned by"),
        (BURGER, {"scan_upside_down": True}, None, "scan_upside_down: true"),
        (BURGER, {}, lambda r: 1000 * r, "range_scale: 0.001"),
        (SONAR, {}, lambda r: 100 * r, "range_scale: 0.01"),
        (SONAR, {"sensor_bearings": [-110, -145, 180, 145, 110]}, None, "were backward,"),
        (SONAR, {}, lambda r: r[::-1], "were mirrored,"),
    ],
)
def test_a_wrong_profile_is_named_before_any_contact(profile, truth, quirk, line):
    link = SimulatedLink(profile.model_copy(update=truth), 3, imperfect=True, quirk=quirk)
    assert line in link.deploy(profile, 15).contradiction
    assert not link.touched


def test_a_robot_with_a_wide_dead_band_is_not_slowed_into_it():
    assert StartupCheck(BURGER.changed(dead_band=0.08)).speed_share == 1


def test_one_sensor_that_sees_something_move_away_raises_no_alarm():
    startup = StartupCheck(SONAR)
    message = SimulatedLink(SONAR).sensors[0].messages[-1]
    for x in np.arange(0, 0.5, 0.01):
        startup.add(2, message, np.array([1 + x]), np.array([x, 0, 0]))
    assert not startup.contradiction
    for x in (0.5, 0.55, 0.6):
        startup.add(1, message, np.array([1 + x]), np.array([x, 0, -SONAR.bearings[1]]))
    assert "backward" in startup.contradiction
