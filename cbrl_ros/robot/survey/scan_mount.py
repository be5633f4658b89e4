"""How a scanner is really mounted: its own motion, from its scans, is set beside the odometry's.

    shift in the scanner's frame = c (move + position (e^(i turn) - 1)),   c = e^(-i yaw) / scale

That is linear in c and in c · position. A mirrored scanner turns the other way than the robot.
"""

import cmath
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from typing_extensions import Self

from cbrl_ros.arrays import Floats, wrapped
from cbrl_ros.robot.profile import Profile
from cbrl_ros.robot.survey.finding import Finding, with_room_to_stop
from cbrl_ros.robot.survey.readings import scale_finding
from cbrl_ros.robot.survey.scan_matching import BINS, Match, by_degree, match_scans

SURE_TURN = 0.2  # radians
LONGEST_TURN, LONGEST_MOVE = 0.8, 0.3
PAIR_TRAVEL, PAIR_TURN = 0.04, 0.3
MOST_PAIRS = 40
SURE_TRAVEL = 0.02  # metres, in the direction that shows least
YAW_TOLERANCE = 20.0  # degrees
SELF_HIT_MARGIN_M = 0.02
SELF_HIT_RADII = 2.0
EDGE = 1.25  # what lies beside a part of the robot is this much farther


class ScanMount:
    """Give `add` pairs of scans. What they do not show stays as the profile has it.

    On a steady curve a wrong position looks like a wrong yaw. So of a robot that is `driving`,
    the position is taken as stated, and only moves too straight for it to matter count.
    """

    def __init__(self, profile: Profile, driving: bool = False) -> None:
        self._profile, self._driving = profile, driving
        self._pairs: list[tuple[Match, complex, float]] = []
        self._last: tuple[Floats, Floats] | None = None

    @classmethod
    def of_drive(cls, scans: Iterable[Any], poses: Floats, profile: Profile) -> Self:
        mount, pairs = cls(profile, driving=True), 0
        for scan, pose in zip(scans, poses, strict=True):
            pairs += pairs < MOST_PAIRS and mount.follow(scan, pose)
        return mount

    def add(self, first: Floats, second: Floats, start: Floats, end: Floats) -> None:
        """Scans are `by_degree`, and the poses are the odometry's."""
        move, turn = move_between(start, end)
        is_short = abs(turn) < LONGEST_TURN and abs(move) < LONGEST_MOVE
        if is_short and (match := match_scans(first, second, turn)):
            self._pairs.append((match, move, turn))

    def follow(self, scan: Any, pose: Floats) -> bool:
        """For a robot that drives: gives whether it has gone far enough for a new pair."""
        start = pose if self._last is None else self._last[1]
        move, turn = move_between(start, pose)
        due = abs(move) > PAIR_TRAVEL or abs(turn) > PAIR_TURN
        if due or self._last is None:
            echoes = self.echoes(scan)
            if self._last:
                self.add(self._last[0], echoes, start, pose)
            self._last = echoes, pose
        return due

    def interrupt(self) -> None:
        """The robot may be carried before the next scan."""
        self._last = None

    def echoes(self, scan: Any) -> Floats:
        echoes, profile = by_degree(scan), self._profile
        return np.where(echoes * profile.range_scale > profile.scan_ignore_within, echoes, math.nan)

    @property
    def mirror_votes(self) -> int:
        """Above 0 for mirrored."""
        ratios = [match.turn / turn for match, _, turn in self._pairs if abs(turn) > SURE_TURN]
        return sum(1 if ratio < 0 else -1 for ratio in ratios if 0.5 < abs(ratio) < 2)

    @property
    def mirrored(self) -> bool:
        votes = self.mirror_votes
        return votes > 0 if votes else self._profile.scan_upside_down

    def fit(self) -> tuple[complex, complex, float]:
        """c, the scanner's position, and the travel in metres on which c rests."""
        profile, flip = self._profile, -1 if self.mirrored else 1
        stated = cmath.exp(-1j * math.radians(profile.scan_yaw)) / profile.range_scale
        position = complex(*profile.scan_position)
        # Weak priors: a millimetre of travel, and a hundredth of a radian of turn.
        rows, misses = [np.diag([1e-3, 1e-3, *[10 if self._driving else 1e-2] * 2])], [np.zeros(4)]
        for match, move, turn in self._pairs:
            if self._driving and abs(turn) * profile.radius > abs(move):
                continue
            swing = cmath.exp(1j * turn) - 1
            move += position * swing
            observed = match.observed * [[1, flip], [flip, 1]]
            miss = complex(match.shift.real, flip * match.shift.imag) - stated * move
            rows.append(observed @ np.hstack([_product(move), _product(swing)]))
            misses.append(observed @ [miss.real, miss.imag])
        design = np.vstack(rows)
        covariance = np.linalg.inv(design.T @ design)
        change = covariance @ design.T @ np.concatenate(misses)
        c = stated + complex(*change[:2])
        travel = float(np.linalg.eigvalsh(covariance[:2, :2]).max() ** -0.5)
        return c, position + complex(*change[2:]) / (c or 1), travel

    def findings(self, yaw_tolerance: float = YAW_TOLERANCE) -> Iterator[Finding]:
        profile, (c, _, travel) = self._profile, self.fit()
        if self.mirrored != profile.scan_upside_down:
            cause = "The scan turns the wrong way, so left and right are mirrored"
            yield Finding(cause, {"scan_upside_down": self.mirrored})
        if travel < SURE_TRAVEL:
            return
        if abs(c) * profile.range_scale < 0.2 and profile.range_scale == 1:
            yield Finding("The odometry moved, but the scan did not: free the wheels", {})
            return
        yaw = -math.degrees(cmath.phase(c))
        if abs(error := math.remainder(yaw - profile.scan_yaw, 360)) > yaw_tolerance:
            way = "mounted backward" if abs(error) > 160 else f"turned by {error:.0f}°"
            yield Finding(f"The scanner is {way}", {"scan_yaw": round_bearing(yaw, 90)})
        # Over a short way, the noise of the scans can shorten or stretch a shift by a third.
        if travel > 2 * SURE_TRAVEL or not 0.5 < abs(c) * profile.range_scale < 2:
            yield from scale_finding(1 / abs(c), profile)


def move_between(start: Floats, end: Floats) -> tuple[complex, float]:
    """The shift as the robot saw it at the start, and the turn."""
    change = end - start
    return complex(*change[:2]) * cmath.exp(-1j * start[2]), wrapped(change)[2]


def round_bearing(degrees: float, usual_step: float) -> float:
    """A multiple of `usual_step` if one lies within the error of measuring."""
    usual = usual_step * round(degrees / usual_step)
    rounded = usual if abs(usual - degrees) < max(usual_step / 12, 2.5) else round(degrees)
    return float(180 - (180 - rounded) % 360)


def self_hit_finding(scans: Sequence[Floats], profile: Profile, moved: bool) -> Iterator[Finding]:
    """Near echoes that keep their place in the scan, and stand out from what is beside them.

    At rest a table's leg does so too, so they must lie within the body or be three alike.
    """
    lengths = np.nan_to_num(profile.range_scale * np.array(scans), nan=1e3)
    low, usual, high = np.percentile(lengths, [25, 50, 75], axis=0)
    start = int(usual.argmax())
    usual, spread = np.roll(usual, -start), np.roll(high - low, -start)
    usual = np.append(usual, usual[0])
    near = usual < SELF_HIT_RADII * profile.radius
    edges = np.flatnonzero(np.diff(near)) + 1 if not near[0] else np.zeros(0, int)
    parts = np.array(
        [
            usual[first:last].max()
            for first, last in edges.reshape(-1, 2)
            if min(usual[first - 1] / usual[first], usual[last] / usual[last - 1]) > EDGE
            and np.median(spread[first:last]) < SELF_HIT_MARGIN_M
            and last - first < BINS / 2
        ]
    )
    if not moved:
        alike = (np.abs(parts - parts[:, None]) < SELF_HIT_MARGIN_M).sum(axis=1) >= 3
        parts = parts[alike | (parts < profile.insets.min())]
    if parts.max(initial=0) > max(profile.scan_ignore_within, 0):
        cause = f"The scanner sees {len(parts)} parts of the robot, up to {parts.max():.3f} m away"
        yield Finding(cause, ignoring(float(parts.max()), profile))


def ignoring(farthest: float, profile: Profile) -> dict[str, float]:
    """The changes that hide a part of the robot, `farthest` from the scanner."""
    within = round(farthest + SELF_HIT_MARGIN_M, 2)
    return with_room_to_stop(profile, {"scan_ignore_within": within})


def _product(factor: complex) -> Floats:
    return np.array([[factor.real, -factor.imag], [factor.imag, factor.real]])
