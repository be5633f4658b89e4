"""Paths, near misses, control steps and lead times, on series whose answers are known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cbrl_ros.bags.events import near_misses, path_of
from cbrl_ros.bags.predictions import score_predictions
from cbrl_ros.bags.series import Series, Track
from cbrl_ros.bags.steps import Steps, recorded_steps, resample, with_teleoperation
from cbrl_ros.control.settings import LearnerSettings
from cbrl_ros.control.topics import Given, Mode, Signals
from cbrl_ros.robot.profile import load_profile

KHEPERA = load_profile("khepera")


def series(time, **columns):
    time = np.asarray(time, float)
    values = [np.broadcast_to(column, time.shape) for column in columns.values()]
    return Series(tuple(columns), time, np.column_stack(values).astype(float))


def sensors(time, stamps=None):
    unknown = np.full(len(time), np.nan)
    track = Track(
        series(time, reported=0.2, ir=0.2), unknown if stamps is None else stamps, unknown
    )
    return [track] * KHEPERA.sensor_count


@given(speed=st.floats(0.01, 30), rate=st.floats(1, 100), lost=st.integers(0, 40))
def test_neither_speed_nor_lost_messages_are_taken_for_a_jump(speed, rate, lost):
    time = np.delete(np.arange(100) / rate, range(30, 30 + lost))
    assert path_of(series(time, x=speed * time, y=0)).length == pytest.approx(speed * time[-1])


def test_a_teleport_and_an_invalid_pose_add_nothing_to_the_path():
    time = np.arange(100) / 10
    x = np.where(time == 2, np.nan, 0.2 * time + 3 * (time >= 5))
    assert path_of(series(time, x=x, y=0)).length == pytest.approx(0.2 * 9.8)


def test_sensors_that_are_near_together_make_one_near_miss():
    time = np.arange(100) / 10
    left = series(time, reported=0, left=np.where((time >= 1) & (time <= 2), 0.08, np.nan))
    right = series(time, reported=0, right=np.select([time == 2, time == 7], [0.05, 0.09], np.inf))
    found = near_misses([left, right], 0.1)
    assert found == [(1, 1, 2, 0.05, "right"), (7, 0, 7, 0.09, "right")]


@given(rate=st.floats(10, 200))
def test_faster_sensors_give_steps_at_the_control_rate(rate):
    steps = resample(sensors(np.arange(0, 20, 1 / rate)), None, series([0], v=0, w=0), KHEPERA)
    assert len(steps) == pytest.approx(200, abs=1)
    assert steps.given["follows"][1:].all()


def test_a_slow_simulator_is_stepped_by_its_stamps():
    stamps = 1 + np.arange(200) / 20
    steps = resample(sensors(4 * stamps, stamps), None, series([0], v=0, w=0), KHEPERA)
    assert np.diff(steps.given["stamp"]) == pytest.approx(0.1)


def test_a_command_holds_until_the_next_or_until_the_driver_times_out():
    time, commands = np.arange(7) / 10, series([0.1, 0.25], speed=[0.1, 0.2], turn_rate=0)
    held = resample(sensors(time), None, commands, KHEPERA).given
    assert held["follows"].tolist() == [0, 0, 1, 1, 1, 1, 1]
    assert held["left"][2:] == pytest.approx([0.1, 0.15, 0.2, 0.2, 0.2])
    timed = resample(sensors(time), None, commands, KHEPERA.changed(command_timeout=0.2)).given
    assert timed["right"][2:] == pytest.approx([0.1, 0.15, 0.2, 0.1, 0])


def test_nothing_is_learned_across_a_gap_or_from_a_silent_sensor():
    time = np.delete(np.arange(60) / 10, range(10, 20))
    tracks = sensors(time)[1:] + sensors(time[:40])[:1]
    steps = resample(tracks, None, series([0], v=0, w=0), KHEPERA)
    assert np.flatnonzero(steps.given["follows"] == 0).tolist() == [0, 10, *range(42, 50)]


def test_a_recorded_step_does_not_follow_one_that_the_recorder_lost():
    stamps = np.array([0.1, 0.2, 0.4, 0.5])
    records = series(
        stamps, **dict.fromkeys(Given._fields + Signals._fields, 1) | {"stamp": stamps}
    )
    assert recorded_steps(records, 0.1)[0].given["follows"].tolist() == [0, 1, 0, 1]


def test_what_was_driven_by_hand_can_be_learned_from_but_standing_disarmed_cannot():
    time = np.arange(1, 7) / 10
    steps = Steps(series(time, **dict.fromkeys(Given._fields, 0) | {"stamp": time}), None)
    modes, speeds = [Mode.HELD, Mode.TELEOP, Mode.TELEOP, Mode.HELD], [0, 0.2, 0, 0]
    wheels = {"expected_left": speeds, "expected_right": 0}
    executed = series([0, 0.2, 0.4, 0.5], mode=modes, stopped=[0, 0, 1, 0], **wheels)
    given = with_teleoperation(steps, executed, 0.1).given
    assert given["follows"].tolist() == [0, 0, 1, 1, 1, 0]
    assert given["left"] == pytest.approx([0, 0, 0.2, 0.2, 0, 0])
    assert given["stopped"].tolist() == [0, 0, 0, 0, 1, 0]


def test_standing_still_is_left_out_of_learning_but_coming_to_rest_is_not():
    moving = [0.1, 0, 0, 0, 0.1]
    given = series(range(5), follows=1, left=moving, right=0, stopped=[0, 0, 0, 1, 0])
    assert Steps(given, None).without_standstill().given["follows"].tolist() == [1, 1, 0, 1, 1]


def judged(value, penalty):
    time = np.arange(len(value)) / 10
    steps = Steps(series(time, stopped=0), np.empty((len(time), 0)))
    signals = series(time, value=value, penalty=penalty, reward=penalty)
    return score_predictions(signals, steps, LearnerSettings(discount=0.5), KHEPERA)


def test_the_lead_time_runs_from_the_start_of_a_warning_to_its_penalty():
    value, penalty = np.zeros((2, 400))
    for onset, lead in ((100, 4), (200, 7), (300, 0)):
        penalty[onset : onset + 3] = value[onset - lead : onset + 3] = -1
    value[197:200] = 0  # lapses as the robot turns away
    value[285:290] = -1  # too long before to count
    found = judged(value, penalty)
    assert found.leads == pytest.approx([0.4, 0.7, 0])
    assert found.followed[98:103] == pytest.approx([-0.4375, -0.875, -1.75, -1.5, -1])
    assert found.summary["warned_fraction"] == pytest.approx(2 / 3)


def test_a_critic_that_always_fears_the_worst_gets_no_lead_time():
    penalty = np.where(np.arange(400) % 100 == 50, -1.0, 0.0)
    assert judged(np.full(400, -5.0), penalty).summary["median_lead_s"] == 0
