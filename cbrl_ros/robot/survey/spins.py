"""Where single range sensors point, from three turns on the spot at the corners of a triangle.

In a turn, a sensor's reading is least when it faces the nearest obstacle. From corner to corner
that least reading falls fastest toward the obstacle, which gives the obstacle's direction, and by
one unit for each metre, which gives the unit. The shape of the room does not matter.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from cbrl_ros.arrays import Floats, wrapped
from cbrl_ros.robot.profile import Profile
from cbrl_ros.robot.survey.finding import Finding
from cbrl_ros.robot.survey.readings import scale_finding
from cbrl_ros.robot.survey.scan_mount import round_bearing

WINDOW = math.radians(38)
HEADINGS = np.radians(np.arange(0, 360, 3))
FEWEST_SAMPLES = 4
SAME_OBSTACLE = math.radians(35)
BEARING_TOLERANCE = 28.0  # degrees; a sensor that sits beside its line seems turned by up to 15
FLATTEST = 0.25  # of a triangle: its height over its longest side
ODD_GAIN = 4.0
LOOK_BACKWARD = Finding(
    "All sensors look backward, so the driver takes the robot's back for its front: there, swap "
    "the two wheels and reverse both, in the commands and in the odometry",
    {},
)


class Spin(NamedTuple):
    """For each sensor, the robot's headings and the readings then; inf is nothing seen."""

    place: complex
    headings: list[Floats]
    readings: list[Floats]

    @property
    def nearest(self) -> float:
        return min(float(readings.min(initial=math.inf)) for readings in self.readings)


class Aim(NamedTuple):
    bearing: float  # degrees
    gain: float  # change of the reading for each metre
    obstacle: float  # its direction in the odometry's frame, in radians
    least: float  # the reading toward it, at the nearest corner


def aims(spins: Sequence[Spin]) -> list[Aim | None]:
    """None for a sensor that did not show its direction. The second spin goes the other way."""
    places = np.array([spin.place - spins[0].place for spin in spins])
    sensors = range(len(spins[0].readings))
    if abs((places[1] * np.conj(places[2])).imag) <= FLATTEST * np.abs(places).max() ** 2:
        return [None] * len(sensors)
    turns = [[(spin.headings[i], spin.readings[i]) for spin in spins] for i in sensors]
    dips = {i: found for i in sensors if (found := _dips(turns[i])) is not None}
    slopes = {i: _slope(places, dips[i]) for i in dips}
    directions = np.exp(1j * np.angle(list(slopes.values())))
    result: list[Aim | None] = [None] * len(sensors)
    shared = []
    for sensor, toward in slopes.items():
        for _ in range(2):
            alike = directions[np.abs(np.angle(directions * np.conj(toward))) < SAME_OBSTACLE]
            toward = alike.sum()
        if len(alike) >= min(2, len(sensors)):
            # A late reading shifts the heading one way in a left turn, and back in a right one.
            heading = np.average(dips[sensor][:, 0], weights=[1, 2, 1])
            result[sensor] = _aim(
                toward, float(heading), abs(slopes[sensor]), dips[sensor][:, 1].min()
            )
            shared += [toward] * (len(alike) == len(slopes))
    # A sensor of shorter range may see the obstacle that all others saw from one corner only.
    for sensor in sensors if shared else ():
        nearest = turns[sensor][(places * np.conj(shared[0])).real.argmax()]
        if sensor not in dips and (dip := _dips([nearest])) is not None:
            result[sensor] = _aim(shared[0], dip[0, 0], math.nan, dip[0, 1])
    return result


def _slope(places: Any, dips: Floats) -> complex:
    """Points at the obstacle. A corner or a post lies in another direction from each side."""
    headings = (dips[1:, 0] + dips[:-1, 0]) / 2
    sides = np.diff(places) * np.exp(-1j * (headings - headings.mean()))
    return -complex(*np.linalg.pinv(np.stack([sides.real, sides.imag], 1)) @ np.diff(dips[:, 1]))


def _aim(toward: complex, heading: float, gain: float, least: float) -> Aim:
    bearing = np.angle(toward * np.exp(-1j * heading), deg=True)
    return Aim(float(bearing), gain, float(np.angle(toward)), float(least))


def aim_findings(found: Sequence[Aim | None], profile: Profile) -> Iterator[Finding]:
    """The readings were in metres by the profile."""
    stated = np.array(profile.sensor_bearings)
    measured = np.array([aim.bearing if aim else math.nan for aim in found])
    names = sensor_names(profile)
    if look_backward(found):
        yield LOOK_BACKWARD
    elif (wrong := _apart(measured, stated) > BEARING_TOLERANCE).any():
        cause = "; ".join(
            f"{name} points at {true:.0f}°, not {given:g}°"
            for name, true, given in zip(names[wrong], measured[wrong], stated[wrong], strict=True)
        )
        bearings = [round_bearing(b, 15) for b in np.where(np.isnan(measured), stated, measured)]
        if not (_apart(measured, -stated) > BEARING_TOLERANCE).any():
            cause, bearings = "Left and right are mirrored", (-stated).tolist()
        yield Finding(f"The sensors point elsewhere. {cause}", {"sensor_bearings": bearings})
    gains = np.array([aim.gain if aim else math.nan for aim in found])
    if np.isfinite(gains).sum() * 2 <= len(gains):
        return
    usual = float(np.nanmedian(gains))
    for finding in scale_finding(profile.range_scale / usual, profile):
        raw = f"The ranges change {usual:.2g} times as much as they should, so the calibration"
        raw += " does not suit this wall: measure it with cbrl init --nudge"
        yield Finding(raw, {}) if profile.reads_intensities else finding
    if (odd := gains > ODD_GAIN * usual).any():
        odd_names = ", ".join(names[odd])
        yield Finding(f"{odd_names} has another unit than the rest: fix that in the driver", {})


def look_backward(found: Sequence[Aim | None]) -> bool:
    bearings = [abs(aim.bearing) for aim in found if aim]
    return 2 * len(bearings) > len(found) and min(bearings) > 90


def sensor_names(profile: Profile) -> Any:
    names = profile.sensor_frames or profile.range_topics
    if len(names) < profile.sensor_count:  # an array
        places = profile.sensor_indices or range(profile.sensor_count)
        return np.array([f"{names[0]}[{place}]" for place in places])
    return np.array(names)


def _apart(first: Floats, second: Floats) -> Floats:
    return np.degrees(np.abs(wrapped(np.radians(first - second))))


def _dips(turns: Sequence[tuple[Floats, Floats]]) -> Floats | None:
    """[spin, (heading, reading)] at the obstacle that is nearest throughout."""
    measured = [np.isfinite(readings) & (readings != 0) for _, readings in turns]
    turns = [(turn[0][used], turn[1][used]) for turn, used in zip(turns, measured, strict=True)]
    means = []
    for headings, readings in turns:
        within = np.cos(HEADINGS[:, None] - headings) > math.cos(WINDOW / 2)
        counts = within.sum(axis=1)
        means.append(np.where(counts > 1, within @ readings / np.maximum(counts, 1), math.inf))
    farthest = np.max(means, axis=0)
    if not np.isfinite(farthest).any():
        return None
    dips = [_dip(*turn, HEADINGS[farthest.argmin()]) for turn in turns]
    return None if None in dips else np.array(dips)


def _dip(headings: Floats, readings: Floats, guess: float) -> tuple[float, float] | None:
    """The lowest point of a parabola through the readings near `guess`."""
    centre = guess
    for _ in range(3):
        offsets = wrapped(headings - centre)
        near = np.abs(offsets) < WINDOW
        if len(np.unique(offsets[near].round(2))) < FEWEST_SAMPLES:
            return None
        curve = np.polyfit(offsets[near], readings[near], 2)
        # Where a wall is barely in range, its echoes are all that there is of the dip.
        lowest = -curve[1] / (2 * curve[0]) if curve[0] > 0 else offsets[near].mean()
        lowest = float(np.clip(lowest, *np.percentile(offsets[near], [25, 75])))
        centre += lowest
    return (centre, float(np.polyval(curve, lowest))) if abs(centre - guess) < WINDOW else None
