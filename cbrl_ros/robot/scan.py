"""Sectors of a LaserScan, each read as one range sensor. Points are complex: x + iy."""

import math
from typing import Any

import numpy as np

from cbrl_ros.arrays import Flags, Floats
from cbrl_ros.robot.profile import Profile
from cbrl_ros.robot.raw_readings import declared_limits


def beam_bearings(profile: Profile, first: float, step: float, count: int) -> Floats:
    """Where on the robot each beam points, in radians."""
    angles = first + step * np.arange(count)
    return math.radians(profile.scan_yaw) + (-angles if profile.scan_upside_down else angles)


class ScanSectors:
    """A sector's range is that of its nearest point, with sectors seen from the body's centre.

    A sector is invalid if no beam points into it, or if most of those that do are invalid. But
    a driver that gives NaN for no echo, as the LDS-02's, may trim such beams from a scan's ends.
    """

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._origin = complex(*profile.scan_position)
        self._axes = np.stack([np.cos(profile.bearings), np.sin(profile.bearings)], axis=1)
        self._layout = (math.nan, math.nan, 0)
        self.points: Any = np.empty(0, complex)  # the last scan's echoes that are within reach

    def read(self, scan: Any) -> Floats:
        return np.minimum(self.measure(scan), self._profile.sensor_reach)

    def measure(self, scan: Any) -> Floats:
        """As `read`, but on past `sensor_reach`, with inf for nothing seen."""
        profile = self._profile
        layout = (float(scan.angle_min), float(scan.angle_increment), len(scan.ranges))
        if not (layout[2] and math.isfinite(layout[0] + layout[1]) and abs(layout[1]) <= math.tau):
            return np.full(profile.sensor_count, math.nan)
        if layout != self._layout:
            self._lay_out(*layout)
        lengths = self.lengths(scan)
        near = np.isfinite(lengths)
        points = self._origin + lengths[near] * self._directions[near]
        # Of a point too near to measure, only the direction of its beam is known.
        bearings = np.where(lengths[near] > 0, points, self._directions[near])
        units = bearings / np.maximum(np.abs(bearings), 1e-12)
        rim = profile.outline.exit(0j, units)
        gaps = np.maximum(np.abs(points) - rim, 0.0)
        self.points = ((rim + gaps) * units)[gaps < profile.sensor_reach]
        ranges: Floats = np.where(self._within(bearings), gaps, math.inf).min(1, initial=math.inf)
        invalid = self._beams_of_sector @ np.isnan(lengths)
        ranges[2 * invalid > self._beam_counts] = math.nan
        if not ("nan" in profile.nothing_seen and near.any()):
            ranges[self._beam_counts == 0] = math.nan
        return ranges

    def lengths(self, scan: Any) -> Floats:
        """Each beam by REP 117, whatever its driver does, but with 0 for too near."""
        profile = self._profile
        readings = np.asarray(scan.ranges, dtype=np.float32)
        metres = readings * np.float32(profile.range_scale)
        lengths, (low, high) = metres.astype(float), declared_limits(scan, profile.range_scale)
        lengths[metres > high] = math.inf
        if profile.too_near == "minimum":
            lengths[metres <= low] = 0.0
        elif profile.too_near != "measured":
            lengths[metres < low] = 0.0
        lengths[readings < 0] = math.nan
        lengths[readings == -math.inf] = 0.0
        if profile.scan_ignore_within:
            lengths[(readings > 0) & (metres < profile.scan_ignore_within)] = math.inf
        silent = np.zeros(len(readings), bool)
        for mark in profile.nothing_seen:
            if mark != "inf":
                silent |= np.isnan(readings) if mark == "nan" else readings == np.float32(mark)
        # A covered or broken scanner gives these marks too, so they need one echo beside them.
        lengths[silent] = math.nan if silent.all() else math.inf
        for fault in profile.invalid_readings:
            lengths[readings == np.float32(fault)] = math.nan
        return lengths

    def _lay_out(self, first: float, step: float, count: int) -> None:
        self._layout = (first, step, count)
        self._directions = np.exp(1j * beam_bearings(self._profile, first, step, count))
        half_width = max(math.radians(self._profile.sensor_width), abs(step)) / 2
        self._edge = math.cos(half_width + 1e-5)
        self._beams_of_sector = self._within(self._directions).astype(float)
        self._beam_counts = self._beams_of_sector.sum(axis=1)

    def _within(self, points: Any) -> Flags:
        """[sector, point]"""
        within: Flags = self._axes @ (points.real, points.imag) >= self._edge * np.abs(points)
        return within
