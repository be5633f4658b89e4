"""A recording as the control steps that a critic takes in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cbrl_ros.arrays import Flags, Floats, wrapped
from cbrl_ros.bags.readers import MOTION, POSE
from cbrl_ros.bags.series import Series, Track, usual_interval
from cbrl_ros.control.topics import Given, Mode, Signals
from cbrl_ros.robot.jumps import jumps_in
from cbrl_ros.robot.kinematics import wheels_from_twist
from cbrl_ros.robot.profile import Profile

LATE_PERIODS = 2.5
LOST_STEP_PERIODS = 1.8
LEAST_TRAVEL_M = 0.1


@dataclass(frozen=True)
class Steps:
    given: Series  # its columns are the fields of `Given`
    ranges: Floats  # (steps, sensors)

    def __len__(self) -> int:
        return len(self.given)

    def __getitem__(self, step: int) -> tuple[Given, Floats]:
        return Given(*self.given.values[step].tolist()), self.ranges[step]

    def learning(self, learning: bool) -> "Steps":
        """The same steps, all to be learned from or none."""
        return self.changed(slice(None), learning=learning)

    def without_standstill(self) -> "Steps":
        """A critic lowers its exploration while its errors are small, as in a parked robot."""
        still = (self.given["left"] == 0) & (self.given["right"] == 0)
        return self.changed(still & np.roll(still, 1) & (self.given["stopped"] == 0), follows=0)

    def changed(self, rows: Flags | slice, **columns: Any) -> "Steps":
        given = replace(self.given, values=self.given.values.copy())
        for name, values in columns.items():
            given[name][rows] = values
        return Steps(given, self.ranges)


def recorded_steps(records: Series, period: float) -> tuple[Steps, Series]:
    """The steps that a critic took, and its signals in them, from its `CriticStep` records."""
    ends = np.cumsum([len(Given._fields), len(Signals._fields)])
    values, signals, ranges = np.split(records.values, ends, axis=1)
    given = Series(Given._fields, records.time, values)
    # Where a record is missing, the next one does not follow the one before.
    steps = Steps(given, ranges).changed(~_consecutive(given, period), follows=0)
    return steps, Series(Signals._fields, records.time, signals)


def with_teleoperation(steps: Steps, executed: Series, period: float) -> Steps:
    """Adds what was driven by hand, which the live critic takes for a break."""
    given = steps.given
    held = [
        executed["mode"] == Mode.TELEOP,
        executed["expected_left"],
        executed["expected_right"],
        executed["stopped"],
    ]
    share, left, right, stopped = _held_means(executed.time, np.column_stack(held), given.time).T
    by_hand = np.isclose(share, 1) & _consecutive(given, period) & (given["follows"] == 0)
    stop = stopped[by_hand] > 0.5
    driven = {"left": left[by_hand], "right": right[by_hand], "stopped": stop, "overridden": stop}
    return steps.changed(by_hand, follows=1, **driven)


def resample(
    ranges: Sequence[Track], odometry: Series | None, commands: Series | None, profile: Profile
) -> Steps:
    """Steps at the profile's control rate, from the topics of any robot."""
    fastest = max(ranges, key=lambda track: len(track.series))
    clock = _robot_clock(fastest)
    chosen = _once_a_period(clock, profile.period)
    time = fastest.series.time[chosen]
    intervals = np.diff(clock[chosen], prepend=-np.inf)
    follows = intervals < LATE_PERIODS * max(profile.period, profile.sensor_period)
    readings = np.hstack([_readings_at(time, track.series) for track in ranges])
    pose = np.zeros((len(time), len(POSE)))
    if odometry:
        pose = np.nan_to_num(odometry.values[_nearest(odometry.time, time), : len(POSE)])
    # Where the robot took its commands elsewhere, the odometry tells what the wheels did.
    source, timeout = commands, profile.command_timeout
    if odometry and not (commands and commands.values.any()):
        source, timeout = odometry, 0.0
    motion = np.full((len(time), len(MOTION)), np.nan)
    if source:
        motion = _held_means(source.time, source.values[:, -len(MOTION) :], time, timeout)
    wheels = wheels_from_twist(motion[:, 0], motion[:, 1], profile.wheel_separation)
    # A driver cuts a command that is faster than its wheels.
    wheels = np.clip(wheels, -profile.max_wheel_speed, profile.max_wheel_speed)
    follows &= np.isfinite(wheels).all(axis=1) & np.isfinite(readings).all(axis=1)
    left, right = np.nan_to_num(wheels).T
    elapsed, never = np.arange(len(time)), np.zeros(len(time))
    stamps = clock[chosen] + profile.period
    columns = [stamps, elapsed, never, follows, left, right, never, never, *pose.T, never]
    return Steps(Series(Given._fields, time, np.column_stack(columns)), readings)


def with_speeds(odometry: Track) -> Series:
    """Takes a speed from the poses where the driver leaves it at zero."""
    series = odometry.series
    poses, speeds = np.split(series.values, [len(POSE)], axis=1)
    missing = ~np.nan_to_num(speeds).any(axis=0)
    if not missing.any() or np.ptp(np.nan_to_num(poses[:, :2]), axis=0).max() < LEAST_TRAVEL_M:
        return series
    moves, seconds = np.nan_to_num(np.diff(poses, axis=0)), np.diff(_robot_clock(odometry))
    moves[jumps_in(moves, seconds)] = 0
    turn = wrapped(moves[:, 2])
    ahead = (moves[:, :2] @ [1, 1j] * np.exp(-1j * (poses[:-1, 2] + turn / 2))).real
    seconds = np.maximum(seconds, max(float(np.median(seconds)) / 2, 1e-3))
    derived = np.pad(np.column_stack([ahead, turn]) / seconds[:, None], ((0, 1), (0, 0)))
    return replace(series, values=np.hstack([poses, np.where(missing, derived, speeds)]))


def _consecutive(given: Series, period: float) -> Flags:
    intervals = np.diff(given["stamp"], prepend=np.inf)
    return (intervals > 0) & (intervals < LOST_STEP_PERIODS * period)


def _robot_clock(track: Track) -> Floats:
    """By the stamps where they are valid, since a simulator need not keep to the wall clock."""
    by_stamp, by_arrival = np.diff(track.stamps), np.diff(track.series.time)
    valid = by_stamp > 0
    if len(valid) and valid.mean() > 0.9:
        by_arrival = np.where(valid, by_stamp, by_arrival)
    return np.concatenate([[0.0], np.cumsum(by_arrival)])


def _once_a_period(clock: Floats, period: float) -> list[int]:
    """The readings nearest to the ticks of a control loop, or all if they are no faster."""
    half_interval = usual_interval(clock) / 2
    chosen, due = [], 0.0
    for index, now in enumerate(clock.tolist()):
        if now >= due - half_interval:
            chosen.append(index)
            due = max(due, now - half_interval) + period
    return chosen


def _nearest(times: Floats, wanted: Floats) -> np.ndarray:
    return np.searchsorted((times[:-1] + times[1:]) / 2, wanted)


def _readings_at(time: Floats, series: Series) -> Floats:
    """NaN where the sensor was silent."""
    rows = _nearest(series.time, time)
    fresh = np.abs(series.time[rows] - time) <= LATE_PERIODS * series.period
    return np.where(fresh[:, None], series.values[rows, 1:], np.nan)


def _held_means(times: Floats, values: Floats, ends: Floats, timeout: float = 0.0) -> Floats:
    """Over the interval before each end. A row holds until the next, or until `timeout`."""
    values = np.nan_to_num(values, posinf=0, neginf=0)
    lasts = np.diff(times, append=np.inf).clip(max=timeout or np.inf)
    totals = np.pad(np.cumsum(values[:-1] * lasts[:-1, None], axis=0), ((1, 0), (0, 0)))
    latest = np.searchsorted(times, ends, "right") - 1
    covered = (
        totals[latest] + values[latest] * np.minimum(ends - times[latest], lasts[latest])[:, None]
    )
    covered[latest < 0] = np.nan
    intervals = np.diff(ends, prepend=np.nan)[:, None]
    return np.diff(covered, axis=0, prepend=np.nan) / np.where(intervals > 0, intervals, np.nan)
