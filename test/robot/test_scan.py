from math import inf, nan, tau
from types import SimpleNamespace as Message

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cbrl_ros.robot.profile import load_profile
from cbrl_ros.robot.scan import ScanSectors

BASE = load_profile("ros2_control")
TURTLEBOT = load_profile("turtlebot3")
LEFT = BASE.sensor_bearings.index(90)


def scan(ranges, first=0.0, step=tau / 360, limits=(0.15, 12.0)):
    low, high = limits
    return Message(
        ranges=ranges, angle_min=first, angle_increment=step, range_min=low, range_max=high
    )


@given(
    beams=st.integers(180, 1500),
    first=st.floats(-7, 7),
    direction=st.sampled_from([-1, 1]),
    yaw=st.floats(-180, 180),
    upside_down=st.booleans(),
    place=st.tuples(st.floats(-0.1, 0.1), st.floats(-0.1, 0.1)),
)
def test_a_wall_on_the_left_is_found_however_the_scanner_counts_or_is_mounted(
    beams, first, direction, yaw, upside_down, place
):
    profile = BASE.changed(scan_yaw=yaw, scan_upside_down=upside_down, scan_position=place)
    step = direction * tau / beams
    leftward = np.sin(np.radians(yaw) + (-1) ** upside_down * (first + step * np.arange(beams)))
    lengths = np.where(leftward > 0.05, (0.4 - place[1]) / np.maximum(leftward, 0.05), inf)
    ranges = ScanSectors(profile).read(scan(lengths, first, step))
    assert ranges[LEFT] == pytest.approx(0.4 - 0.18, abs=0.001)
    assert ranges[[LEFT - 1, LEFT + 1]] == pytest.approx(0.4 / np.cos(tau / 24) - 0.18, abs=0.006)
    assert (ranges[LEFT + 3 :] == 0.5).all()


@pytest.mark.parametrize(
    ("no_echo", "limits"), [(0.0, (0.12, 3.5)), (nan, (0.0, 100.0)), (inf, (0.12, 3.5))]
)
def test_lds01_lds02_and_gazebo_each_say_nothing_seen_in_their_own_way(no_echo, limits):
    lengths = np.full(360, no_echo)
    lengths[0] = 0.337
    ranges = ScanSectors(TURTLEBOT).read(scan(lengths, limits=limits))
    assert ranges == pytest.approx([0.2, *[TURTLEBOT.sensor_reach] * 11])


@pytest.mark.parametrize("no_echo", [0.0, nan])
def test_a_covered_scanner_is_invalid_and_not_open_space(no_echo):
    assert np.isnan(ScanSectors(TURTLEBOT).read(scan(np.full(360, no_echo)))).all()


@pytest.mark.parametrize("reading", [-inf, 0.1])
def test_an_obstacle_inside_the_minimum_range_is_a_contact(reading):
    lengths = np.full(360, 20.0)
    lengths[90] = reading
    ranges = ScanSectors(BASE).read(scan(lengths))
    assert ranges[LEFT] == 0
    assert (np.delete(ranges, LEFT) == 0.5).all()


def test_a_sector_is_invalid_only_if_most_of_its_beams_are():
    lengths = np.full(360, 0.48)
    lengths[:5], lengths[78:102] = nan, nan
    ranges = ScanSectors(BASE).read(scan(lengths))
    assert np.flatnonzero(np.isnan(ranges)).tolist() == [LEFT]
    assert ranges[0] == pytest.approx(0.3)


def test_a_sector_that_the_scanner_does_not_cover_is_invalid():
    ranges = ScanSectors(BASE).read(scan(np.full(181, 1.0), first=-tau / 4))
    assert np.array(BASE.sensor_bearings)[np.isnan(ranges)].tolist() == [120, 150, 180, -150, -120]


def test_a_sector_that_an_lds02_has_trimmed_away_is_open_space():
    trimmed = scan(np.full(360, 0.3))
    trimmed.angle_min, trimmed.ranges = 40 * trimmed.angle_increment, trimmed.ranges[40:-40]
    ranges = ScanSectors(TURTLEBOT).read(trimmed)
    assert ranges[0] == TURTLEBOT.sensor_reach > ranges[LEFT]


def test_the_robots_own_posts_can_be_left_out():
    lengths = np.full(360, 5.0)
    lengths[90] = 0.16
    assert ScanSectors(BASE).read(scan(lengths))[LEFT] == 0
    assert ScanSectors(BASE.changed(scan_ignore_within=0.17)).read(scan(lengths))[LEFT] == 0.5


def test_the_layout_may_change_from_scan_to_scan():
    sectors = ScanSectors(BASE)
    for beams, first in ((220, 0.0), (231, 0.02), (231, tau / 2)):
        lengths = np.full(beams, inf)
        lengths[round((tau / 4 - first) % tau / tau * beams)] = 0.3
        assert sectors.read(scan(lengths, first, tau / beams)).argmin() == LEFT


@given(st.lists(st.floats(width=32), max_size=30), st.floats(width=32), st.floats(width=32))
def test_no_scan_breaks_the_reader(lengths, first, step):
    ranges = ScanSectors(TURTLEBOT).read(scan(lengths, first, step))
    assert (np.isnan(ranges) | ((ranges >= 0) & (ranges <= TURTLEBOT.sensor_reach))).all()
