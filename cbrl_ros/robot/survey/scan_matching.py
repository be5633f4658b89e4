"""How a scanner moved between two scans, by point-to-line ICP. Points are complex."""

import math
from typing import Any, NamedTuple

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.robot.raw_readings import raw_values

BINS = 360
ANGLES = np.arange(BINS) * math.tau / BINS
TANGENT_BINS = 4  # on each side
FEWEST_POINTS = 25
TURN_DOUBT = 0.35  # radians by which the odometry may be early or late
ITERATIONS = 12
OUTLIER = 0.03  # of the usual range
FITTING = 0.6  # share of the points that a match must explain
WEAKEST = 0.02  # a direction that fewer of the points hold is not observed, as along a corridor


class Match(NamedTuple):
    """In the scanner's own frame and unit."""

    shift: complex
    turn: float  # NaN where the scans do not show it, as in a round room
    observed: Floats  # (2, 2): projects on the directions in which the shift shows


def by_degree(scan: Any) -> Floats:
    """The echo at each degree of the scanner's own angle, or NaN."""
    readings, binned = raw_values(scan), np.full(BINS, math.nan)
    step = float(scan.angle_increment)
    if not (len(readings) and 1e-6 < abs(step) < 1 and math.isfinite(scan.angle_min)):
        return binned
    beams = np.rint((np.sign(step) * (ANGLES - scan.angle_min) + abs(step) / 2) % math.tau
                    / abs(step) - 0.5).astype(int)  # fmt: skip
    covered = beams < len(readings)
    binned[covered] = readings[beams[covered]]
    echoes = np.isfinite(binned) & (binned > 0)
    # A finite mark for nothing seen is the longest reading, and the same in many beams.
    longest = binned == binned[echoes].max(initial=0)
    return np.where(echoes & ~longest, binned, math.nan)


def match_scans(first: Floats, second: Floats, odometry_turn: float) -> Match | None:
    """Scans are `by_degree`. The scanner may be mirrored, so both ways of turning are tried."""
    if min(np.isfinite(first).sum(), np.isfinite(second).sum()) < FEWEST_POINTS:
        return None
    size = float(np.nanmedian(first))
    first, second = first / size, second / size
    points = first * np.exp(1j * ANGLES)
    ahead, behind = np.roll(points, -TANGENT_BINS), np.roll(points, TANGENT_BINS)
    chords = np.abs(ahead - behind) + 1e-9
    straight = np.abs(((points - behind) * np.conj(ahead - behind)).imag) < 0.2 * chords**2
    normals = np.where(straight & (chords < first), 1j * (ahead - behind), math.nan) * (1 / chords)
    moving = (second * np.exp(1j * ANGLES))[np.isfinite(second)]
    shift, turn = 0j, _likely_turn(first, second, odometry_turn)
    for outlier in np.geomspace(10 * OUTLIER, OUTLIER, ITERATIONS):
        turned = moving * np.exp(1j * turn)
        bins = np.rint(np.angle(turned + shift) * BINS / math.tau).astype(int) % BINS
        paired = np.isfinite(normals[bins])
        if paired.sum() < FEWEST_POINTS:
            return None
        turned, normal = turned[paired], normals[bins[paired]]
        errors = ((points[bins[paired]] - turned - shift) * normal.conj()).real
        slopes = np.stack([normal.real, normal.imag, (1j * turned * normal.conj()).real], axis=1)
        weighted = slopes.T / (1 + (errors / outlier) ** 2) ** 2 / len(errors)
        information = weighted @ slopes
        step = np.linalg.solve(information + 1e-3 * np.eye(3), weighted @ errors)
        shift, turn = shift + complex(*step[:2]), turn + step[2]
    if (np.abs(errors) < 2 * OUTLIER).mean() < FITTING:
        return None
    covariance = np.linalg.inv(information + 1e-6 * np.eye(3))
    variances, directions = np.linalg.eigh(covariance[:2, :2])
    directions = directions[:, variances < 1 / WEAKEST]
    shown = covariance[2, 2] < 1 / WEAKEST
    return Match(size * shift, turn if shown else math.nan, directions @ directions.T)


def _likely_turn(first: Floats, second: Floats, expected: float) -> float:
    most = round(math.degrees(abs(expected) + TURN_DOUBT))
    degrees = np.arange(-most, most + 1)
    shifted = first[(np.arange(BINS) + degrees[:, None]) % BINS]
    costs = np.fmin(np.abs(np.log(shifted / second)), 0.3).mean(axis=1)
    # A square room looks the same after a quarter turn.
    costs += 0.03 * np.abs(np.abs(np.radians(degrees)) - abs(expected))
    return math.radians(degrees[costs.argmin()])
