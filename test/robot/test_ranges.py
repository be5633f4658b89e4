"""The messages here are written from what each driver's source publishes."""

from math import inf, isnan, nan
from types import SimpleNamespace as Message

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cbrl_ros.robot.motion import pose_of, wheels_of
from cbrl_ros.robot.profile import load_profile
from cbrl_ros.robot.ranges import Intensities, range_sources, stamp_seconds

DECLARED = {"khepera": (0.005, 0.25), "epuck2": (0.009, 0.025), "thymio": (0.0215, 0.14)}
PROFILES = {name: load_profile(name) for name in (*DECLARED, "khepera4", "create3")}


def read_range(profile, reading, sensor=0):
    low, high = np.float32(DECLARED[profile.name]).tolist()
    message = Message(range=float(np.float32(reading)), min_range=low, max_range=high)
    return range_sources(profile)[sensor].read(message)


def read_array(profile, data):
    return range_sources(profile)[0].read(Message(data=data))


@pytest.mark.parametrize(
    ("robot", "reading", "distance"),
    [
        ("khepera", 0.12, 0.12),
        ("khepera", inf, 0.25),
        ("khepera", 1.25, 0.25),
        ("khepera", -inf, 0),
        ("khepera", 0.001, 0),
        ("khepera", nan, nan),
        ("khepera", -1, nan),
        ("epuck2", 0.0815, 0.025),
        ("epuck2", 0.02, 0.02),
        ("epuck2", 0.004, 0.004),
        ("thymio", -1, 0.14),
        ("thymio", 0.14, 0.14),
        ("thymio", 0.05, 0.05),
        ("thymio", 0.0215, 0),
        ("thymio", nan, nan),
    ],
)
def test_each_drivers_nothing_seen_too_near_and_invalid_are_read_rightly(robot, reading, distance):
    assert read_range(PROFILES[robot], reading) == pytest.approx(distance, nan_ok=True)


def test_a_sensor_set_back_in_the_body_is_read_from_the_rim():
    assert read_range(PROFILES["thymio"], 0.08, sensor=5) == pytest.approx(0.03)


def test_a_profile_can_name_its_drivers_own_marks():
    profile = PROFILES["khepera"].changed(nothing_seen=[0, "nan"], invalid_readings=[65.535])
    assert read_range(profile, 0) == read_range(profile, nan) == 0.25
    assert isnan(read_range(profile, 65.535))


@given(st.sampled_from(list(DECLARED)), st.floats(width=32))
def test_no_reading_breaks_the_reader(robot, reading):
    distance = read_range(PROFILES[robot], reading)
    assert isnan(distance) or 0 <= distance <= PROFILES[robot].sensor_reach


def test_khepera4_follows_its_drivers_curve_and_leaves_out_the_floor_sensors():
    raw = np.array([20, 0, 150, 300, 500, 900, 1023, 60])
    curve = 0.002 + 0.248 * (1 - np.sqrt(np.clip((raw - 30) / 920, 0, 1)))
    ranges = read_array(PROFILES["khepera4"], [*raw, 750, 780, 770, 760])
    assert ranges == pytest.approx(np.minimum(curve, 0.2), abs=0.0025)


def test_values_that_an_array_lacks_or_spoils_are_invalid():
    ranges = read_array(PROFILES["khepera4"], [100, nan, -5, inf, 100])
    assert np.isnan(ranges).tolist() == [False, True, True, True, False, True, True, True]


def test_a_table_may_rise_with_distance_and_the_sensors_come_in_any_order():
    profile = PROFILES["khepera4"].changed(
        calibration=[[0.2, 200], [0, 0]], sensor_indices=[7, 6, 5, 4, 3, 2, 1, 0]
    )
    ranges = read_array(profile, [0, 30, 60, 90, 120, 150, 180, 999])
    assert ranges == pytest.approx([0.2, 0.18, 0.15, 0.12, 0.09, 0.06, 0.03, 0])


def test_create3_readings_are_found_by_frame_whatever_their_order():
    profile = PROFILES["create3"]
    values = dict.fromkeys(profile.sensor_frames, 3)
    values["ir_intensity_right"] = int(3500 * np.exp(-2 * np.e * 0.07 / 0.2))
    del values["ir_intensity_left"]
    readings = [
        Message(header=Message(frame_id=f"robot1/{frame}"), value=value)
        for frame, value in sorted(values.items())
    ]
    ranges = range_sources(profile)[0].read(Message(readings=readings))
    assert ranges == pytest.approx([0.16, nan, *[0.16] * 4, 0.06], abs=0.002, nan_ok=True)


@given(st.lists(st.floats(0.003, 0.2), min_size=8, max_size=8))
def test_raw_values_made_from_ranges_read_back_the_same(ranges):
    raw = Intensities(PROFILES["khepera4"]).raw_of(np.array(ranges))
    assert read_array(PROFILES["khepera4"], raw) == pytest.approx(ranges)


def test_a_missing_or_zero_stamp_is_no_stamp():
    def stamped(sec, nanosec):
        return Message(header=Message(stamp=Message(sec=sec, nanosec=nanosec)))

    assert stamp_seconds(Message(data=[])) is stamp_seconds(stamped(0, 0)) is None
    assert stamp_seconds(stamped(3, 500_000_000)) == 3.5


def test_the_three_kinds_of_command_give_the_same_wheel_speeds():
    profile = PROFILES["khepera"]
    twist = Message(linear=Message(x=0.1), angular=Message(z=1.0))
    for command in (twist, Message(twist=twist), Message(data=[0.056 / 0.021, 0.144 / 0.021])):
        assert wheels_of(command, profile) == pytest.approx([0.056, 0.144])
    assert np.isnan(wheels_of(Message(data=[1.0]), profile)).all()


@given(st.floats(-3.1, 3.1), st.floats(0.5, 2))
def test_a_heading_is_read_from_a_quaternion_of_any_length(yaw, length):
    quaternion = Message(x=0.0, y=0.0, z=length * np.sin(yaw / 2), w=length * np.cos(yaw / 2))
    pose = Message(position=Message(x=1.0, y=2.0), orientation=quaternion)
    assert pose_of(Message(pose=Message(pose=pose))) == pytest.approx([1, 2, yaw])
