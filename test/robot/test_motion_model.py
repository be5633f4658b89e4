import numpy as np
import pytest

from cbrl_ros.robot.kinematics import advance_pose
from cbrl_ros.robot.motion_model import MotionModel
from cbrl_ros.robot.profile import load_profile
from cbrl_ros.sim.faults import Faults, FaultySimulator
from cbrl_ros.worlds.loading import load_world

KHEPERA = load_profile("khepera")


class Drive:
    def __init__(self, count=1, imperfect=False, **flaws):
        profile, faults = KHEPERA.changed(**flaws), Faults(imperfect=imperfect)
        self.simulator = FaultySimulator(load_world("arena"), profile, range(count), faults)
        self.model, self.time = MotionModel(KHEPERA, count), 0.0
        self._random, self._count = np.random.default_rng(0), count

    def run(self, seconds, steady=None):
        for step in range(10 * seconds):
            if step % 4 == 0:
                wanted = self._random.uniform(-0.1, 0.3, (self._count, 2))
            commands = wanted if steady is None else np.full_like(wanted, steady)
            self.model.measure(self.time, self.simulator.odometry)
            self.model.command(self.time, commands)
            self.simulator.step(commands)
            self.time += 0.1
        return self.model


def test_it_finds_the_flaws_of_imperfect_robots():
    drive = Drive(20, imperfect=True)
    model, flaws = drive.run(25), drive.simulator.flaws
    lag = flaws.motor_time_constant[:, 0]
    assert model.delay == pytest.approx(
        (flaws.sensor_delay + flaws.command_delay)[:, 0] + lag, abs=0.025
    )
    assert model.lag == pytest.approx(lag, abs=0.06)
    assert model.gains == pytest.approx(flaws.wheel_gains, abs=0.03)
    # A band shows only in a command that falls inside it, so it takes longer.
    errors = np.abs(drive.run(15).dead_band - flaws.dead_band)
    assert errors.max() < 0.015 and errors.mean() < 0.004


def test_it_starts_unsure_and_a_steady_drive_makes_it_forget_nothing():
    drive = Drive(command_delay=0.2)
    assert drive.model.of().delay_deviation > 0.15
    assert drive.run(3).of().delay_deviation < 0.02
    motion = drive.run(60, steady=0.2).of()
    assert motion.delay == pytest.approx(0.2, abs=0.01) and motion.delay_deviation < 0.02


def test_it_follows_a_change():
    drive = Drive(command_delay=0.05)
    drive.run(20)
    drive.simulator.flaws.command_delay[:], drive.simulator.motors.gain = 0.3, np.array([1, 0.7])
    motion = drive.run(10).of()
    assert (motion.delay, motion.left_gain, motion.right_gain) == pytest.approx(
        (0.3, 1, 0.7), abs=0.03
    )


def test_wheels_that_are_switched_off_teach_it_nothing():
    drive = Drive(command_delay=0.1)
    before = drive.run(10).of()
    drive.run(1, steady=0)
    drive.simulator.motors.gain = 0.0
    assert drive.run(10, steady=0.2).of() == pytest.approx(before, abs=0.01)


def test_a_wheel_in_a_wide_dead_band_is_not_taken_for_a_weak_one():
    model = Drive(dead_band=0.11).run(3, steady=[0.09, 0.15]).of()
    assert model.left_gain > 0.9 and model.dead_band > 0.09


def test_its_commands_keep_the_curve_and_clear_the_dead_band():
    model = Drive(wheel_gains=[0.7, 1], dead_band=0.06).run(30)
    commands = model.commands_for(np.array([[0.2, 0.2]]))
    assert commands[0] == pytest.approx([0.2, 0.14], abs=0.005)
    assert model.wheels_for(commands)[0] == pytest.approx([0.14, 0.14], abs=0.005)
    assert model.commands_for(np.array([[0.04, 0.02]]))[0] == pytest.approx([0.06, 0], abs=0.005)


def test_commands_and_odometry_may_come_at_any_times_and_the_odometry_may_jump():
    model, random, pose = MotionModel(KHEPERA), np.random.default_rng(1), np.zeros((1, 3))
    sent = [np.zeros((1, 2))] * 15
    for tick in range(1500):
        if random.random() < 0.07:
            sent.append(random.uniform(0, 0.3, (1, 2)))
            model.command(tick / 100, sent[-1])
        else:
            sent.append(sent[-1])
        if random.random() < 0.3:
            model.measure(tick / 100, pose)
        pose = advance_pose(pose, 0.9 * sent[-16], KHEPERA.wheel_separation, 0.01) + (tick == 1400)
    assert model.of() == pytest.approx((0.15, 0, 0, 0.9, 0.9, 0), abs=0.015)
