"""benchmarks/alarms.py does the same for ten hours of each robot."""

import numpy as np
import pytest
from monitored import BARE, MonitoredRobots, bare_world

from cbrl_ros.robot.monitor.motion_monitor import Alarm, MotionMonitor
from cbrl_ros.robot.profile import load_profile
from cbrl_ros.worlds.loading import load_world

SEEDS = range(8)
HALF_FLAWED = np.arange(len(SEEDS)) % 4 > 1


def straight_on(ranges):
    return np.full((len(ranges), 2), 9.0)


@pytest.mark.parametrize("robot", ["khepera", "epuck2", "turtlebot3"])
@pytest.mark.parametrize("world", [*BARE, "generated"])
def test_a_flawed_robot_that_learns_raises_no_alarm(robot, world):
    profile = load_profile(robot)
    place = bare_world(world, profile) if world in BARE else load_world(world, profile)
    raised = MonitoredRobots(profile, place, SEEDS).run(20)
    assert [each for each in raised if not each.touched] == []


@pytest.mark.parametrize("robot", ["khepera", "turtlebot3"])
@pytest.mark.parametrize(("noise", "resolution"), [(0.0, 0.0), (0.0, 0.01), (0.003, 0.001)])
def test_nor_does_one_whose_ranges_never_change_along_a_corridor(robot, noise, resolution):
    profile = load_profile(robot).changed(range_noise=noise, wheel_noise=0)
    corridor = bare_world("featureless", profile)
    robots = MonitoredRobots(profile, corridor, SEEDS, False, straight_on, resolution)
    assert robots.run(10) == []
    assert robots.simulator.pose[:, 0].min() > 2


@pytest.mark.parametrize(
    ("fault", "alarms"),
    [
        ("stall", {Alarm.STALL}),
        ("slip", {Alarm.SLIP}),
        ("frozen", {Alarm.FROZEN, Alarm.SLIP}),
        ("lifted", {Alarm.BLIND}),
    ],
)
def test_a_robot_with_a_scanner_raises_each_alarm_within_two_seconds(fault, alarms):
    profile = load_profile("turtlebot3")
    robots = MonitoredRobots(profile, bare_world("round", profile), SEEDS, HALF_FLAWED, straight_on)
    assert robots.run(3) == []
    robots.stage(fault)
    raised = robots.run(2)
    assert {each.robot for each in raised} == set(SEEDS)
    assert {each.alarm for each in raised} <= alarms


def test_a_ring_of_single_rays_shows_slip_before_a_wall():
    profile = load_profile("khepera")
    robots = MonitoredRobots(profile, bare_world("round", profile), SEEDS, False, straight_on)
    robots.run(1.9)
    robots.stage("slip")
    assert {(each.robot, each.alarm) for each in robots.run(2)} == {(s, Alarm.SLIP) for s in SEEDS}


@pytest.mark.parametrize("rate", [0.1, 1.0, 2.0])
def test_slow_odometry_is_no_stall(rate):
    monitor = MotionMonitor(load_profile("khepera").changed(odometry_rate=rate), 0.3)
    random, pose, due = np.random.default_rng(0), np.zeros((1, 3)), 0.0
    for now in np.arange(0, 30, 0.05):
        if now >= due:
            pose, due = np.array([[0.2 * now, 0, 0]]), now + 1 / rate + random.uniform(0, 0.2)
        alarms = monitor.update(now, np.full((1, 2), 0.2), pose, np.full((1, 8), np.inf))
        assert not any(robots.any() for robots in alarms.values())


@pytest.mark.parametrize("jump", [(-0.05, 0, 0), (0, 0.1, 0), (-5, 2, 3)])
def test_a_jump_in_the_odometry_is_no_alarm(jump):
    profile = load_profile("khepera")
    corridor = bare_world("featureless", profile)
    robots = MonitoredRobots(profile.changed(wheel_noise=0), corridor, SEEDS, False, straight_on)
    robots.run(3)
    robots.simulator.odometry = robots.simulator.odometry + jump
    assert robots.run(3) == []
