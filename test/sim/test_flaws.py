import numpy as np
import pytest

from cbrl_ros.robot.profile import load_profile
from cbrl_ros.sim.faults import Faults, FaultySimulator
from cbrl_ros.sim.flaws import Flaws
from cbrl_ros.worlds.loading import load_world
from cbrl_ros.worlds.world import World, rectangle

EXACT = load_profile("khepera").changed(range_noise=0, wheel_noise=0)
WALL = World("wall", (rectangle(0.35, 0, 0.1, 5), rectangle(-3, 0, 0.1, 5)), start=np.zeros(3))


def driven(steps, speed=0.1, seeds=(0,), **flaws):
    simulator = FaultySimulator(WALL, EXACT.changed(**flaws), seeds, Faults())
    for _ in range(steps):
        simulator.sense()
        simulator.step(np.full((len(seeds), 2), speed))
    return simulator


def test_a_command_delay_and_a_lag_each_cost_their_time():
    assert driven(15, command_delay=0.13).pose[0, 0] == pytest.approx(0.137)
    assert driven(15, motor_time_constant=0.08).pose[0, 0] == pytest.approx(0.142)


def test_ranges_and_odometry_are_equally_old():
    late, earlier = driven(10, sensor_delay=0.25), driven(10, speed=0.075)
    assert late.pose[0, 0] == pytest.approx(0.1)
    assert late.odometry == pytest.approx(earlier.odometry)
    assert late.sense() == pytest.approx(earlier.sense())


def test_odometry_sees_a_weak_motor_but_not_a_small_wheel():
    weak, small = driven(3, wheel_gains=[0.8, 1]), driven(3, wheel_radius_scales=[0.8, 1])
    assert weak.pose == pytest.approx(small.pose) and weak.odometry == pytest.approx(weak.pose)
    assert small.odometry[0, 2] == 0 < small.pose[0, 2]
    assert not driven(3, dead_band=0.11).pose.any()


def test_sensors_that_fire_in_turn_differ_in_age():
    ranges = driven(10, sensors_fire_in_turn=True).sense()[0]
    assert ranges[2] - ranges[3] == pytest.approx(0.01 / 8 / np.cos(np.radians(10)), rel=0.01)


def test_jitter_and_loss_make_messages_late():
    jittery = driven(10, seeds=range(200), delay_jitter=0.2)
    assert (jittery.pose - jittery.odometry)[:, 0].mean() == pytest.approx(0.01, rel=0.15)
    lossy = driven(10, seeds=range(200), message_loss=0.3)
    assert (lossy.pose > lossy.odometry + 1e-6)[:, 0].mean() == pytest.approx(0.3, abs=0.1)


def test_drawn_flaws_fill_their_stated_ranges():
    flaws = Flaws.of(EXACT, range(500), imperfect=True)
    for values, low, high in [
        (flaws.sensor_delay + flaws.command_delay, 0, 0.3),
        (flaws.motor_time_constant, 0, 0.15),
        (flaws.wheel_gains, 0.8, 1),
        (flaws.wheel_radius_scales, 0.99, 1.01),
        (flaws.dead_band, 0, 0.03),
        (flaws.range_gains, 0.9, 1.1),
        (flaws.range_noise, 0, 0.025 * 0.25),
        (flaws.range_dropout, 0, 0.05),
    ]:
        assert [values.min(), values.max()] == pytest.approx([low, high], abs=(high - low) / 50)


def test_an_imperfect_robot_does_not_depend_on_the_others():
    def last(seeds):
        simulator = FaultySimulator(load_world("arena"), EXACT, seeds, Faults(imperfect=True))
        for _ in range(20):
            simulator.step(np.tile([0.1, 0.2], (len(seeds), 1)))
        return np.hstack([simulator.sense(), simulator.odometry])[0]

    assert np.array_equal(last([3]), last([3, 4, 5]))
