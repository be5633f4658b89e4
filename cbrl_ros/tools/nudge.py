"""Moves a robot a little, and compares its commands, its odometry and its ranges.

A turn on the spot needs no sensor. A drive comes only after the robot has looked all round. It
covers less than half of the way to the nearest thing on any side, and ends if anything comes near.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.robot.profile import Profile
from cbrl_ros.robot.ranges import range_sources
from cbrl_ros.robot.raw_readings import declared_limits
from cbrl_ros.robot.survey.finding import Finding, amended
from cbrl_ros.robot.survey.scan_matching import by_degree
from cbrl_ros.robot.survey.scan_mount import SURE_TRAVEL, ScanMount, move_between, self_hit_finding
from cbrl_ros.robot.survey.spins import Aim, Spin, aim_findings, aims, sensor_names
from cbrl_ros.tools.diagnosis import Heard, poses_at, reading_findings
from cbrl_ros.tools.moves import NOT_MOVED, WRONG_UNIT, Hindered, Move, RobotLink, RobotMover

FIRST_TURN = math.radians(30)
FASTEST_MPS = 0.06
LONGEST_LEG_M = 0.08
LEG_SHARE = 0.4  # of the gap
NEAR, FAR = 0.2, 0.83  # shares of the sensors' range, between which a wall can be surveyed
LEAST_ROOM = 0.25  # of the radius, for a robot with a scanner
TOLERANCE = 0.3
OTHER_UNIT = 8.0  # times what was commanded
SWAPPED = (
    "It was first told to turn left. If you saw it turn right, the scanner is not mirrored: swap "
    "the two wheels in the driver."
)
NO_ROOM = "The nudge was cut short: an obstacle is in the way; give the robot more room."


class Nudge:
    """`run` fills `findings` and `notes`, and `profile` follows the findings."""

    def __init__(self, link: RobotLink, profile: Profile) -> None:
        self.link, self.profile = link, profile
        self.mover = RobotMover(link, profile)
        self.findings: list[Finding] = []
        self.notes: list[str] = []
        self.mount: ScanMount | None = None
        self.spins: list[Spin] = []
        self.aims: list[Aim | None] = []
        self._first_turn: Move | None = None  # until it has been judged
        self._ignored = 0.0

    def run(self) -> None:
        """Raises `Hindered`."""
        self._first_turn = turn = self.mover.find_dead_band(FIRST_TURN)
        if abs(turn.made[0]) > abs(turn.made[1]) * self.profile.wheel_separation / 4:
            raise Hindered(
                "Told to turn, it drove: one wheel is reversed or stuck; fix the driver."
            )
        if turn.made[1] > -0.1 * turn.told[1]:
            _judge(turn, 1, "turn", "each of wheel_radius and wheel_separation")
        if self.profile.range_type == "LaserScan":
            self._survey_scanner(turn)
        else:
            self._survey_sensors()
        delay, band = self.mover.model.of().delay, f"{self.mover.dead_band:.3f} m/s"
        slower = f"; its wheels have a dead band, and stand below {band}" * self.has_dead_band
        self.notes.append(f"It follows a command after {delay:.2f} s{slower}.")

    @property
    def is_complete(self) -> bool:
        """Whether each sensor has shown its direction."""
        if self.mount:
            return self.mount.fit()[2] > SURE_TRAVEL
        return sum(map(bool, self.aims)) == self.profile.sensor_count

    @property
    def has_dead_band(self) -> bool:
        return self.mover.dead_band > 0.04 * self.profile.max_wheel_speed

    def _note(self, findings: Iterator[Finding]) -> None:
        for finding in list(findings):
            self.findings.append(finding)
            if finding.changes:
                self.profile = amended(self.profile, [finding])

    def _survey_scanner(self, turn: Move) -> None:
        (heard,), profile = self.link.sensors, self.profile
        scans = [by_degree(message) for message in _between(heard, turn.start, turn.end)[1]]
        # Only for the drive: a leg of a table that it passes shows as one afterwards.
        parts = list(self_hit_finding(scans, profile, moved=True))
        self._ignored = parts[0].changes["scan_ignore_within"] if parts else 0.0
        room = self._scan_gap()
        if room < LEAST_ROOM * profile.radius:
            raise Hindered(NO_ROOM)
        out = self._leg(min(LONGEST_LEG_M, LEG_SHARE * room), lambda: self._scan_gap() < room / 2)
        back = self.mover.go(-out.made[0], FASTEST_MPS, lambda: self._scan_gap() < room / 3)
        self._note(reading_findings(self.link.sensors, self.profile))
        scans = [by_degree(message) for message in _between(heard, turn.start, back.end)[1]]
        self._note(self_hit_finding(scans, self.profile, moved=True))
        self.mount = mount = ScanMount(self.profile)
        stops = [turn.start, turn.end, out.end, back.end]
        views = [mount.echoes(_between(heard, -math.inf, time)[1][-1]) for time in stops]
        poses = poses_at(self.link.odometry, np.array(stops))
        for first in range(3):
            mount.add(*views[first : first + 2], *poses[first : first + 2])
        self._note(mount.findings())
        if mount.mirrored and not profile.scan_upside_down:
            self.notes.append(SWAPPED)
        if not self.is_complete:
            self.notes.append(
                "The scan did not show which way the robot went, so the scanner's direction was "
                "not tested: try again about half a metre from a corner."
            )

    def _scan_gap(self) -> float:
        """The least that the gap to the rim can be, however the scanner is turned."""
        profile, scan = self.profile, self.link.sensors[0].messages[-1]
        lengths = by_degree(scan) * profile.range_scale
        lengths = lengths[lengths > max(self._ignored, profile.scan_ignore_within)]
        nearest = float(np.sort(lengths)[1]) if len(lengths) > 1 else 1.0  # one alone may be dust
        if nearest < 1.05 * declared_limits(scan, profile.range_scale)[0]:
            return 0.0
        return nearest - profile.radius - math.hypot(*profile.scan_position)

    def _survey_sensors(self) -> None:
        self.spins = [self._first_spin()]
        self._compare_spins()

    def _compare_spins(self) -> None:
        side = self._side()
        if not side:
            near = 0.7 * min(self.spins[0].nearest, self.sight)
            out = self._leg(min(0.06, LEG_SHARE * self.sight), lambda: self.nearest() < near)
            self.mover.go(-out.made[0], self.speed())
        else:
            # Backward along the second side, so that each corner takes a turn of only 60 degrees.
            limit = self._too_near()
            self._leg(side, lambda: self.nearest() < limit)
            self.spins.append(self._spin(-math.tau * 7 / 6))
            self.mover.go(-side, self._leg_speed(side), lambda: self.nearest() < limit)
            self.spins.append(self._spin(math.tau))
            self.aims = aims(self.spins)
            self._conclude()
        if unseen := self.profile.sensor_count - sum(map(bool, self.aims)):
            self.notes.append(
                f"The direction of {unseen} of the sensors was not tested. For that, put the "
                f"robot about {50 * self.sight:.2g} cm from a wall."
            )

    def _first_spin(self) -> Spin:
        return self._spin(math.tau)

    def _side(self) -> float:
        """Of the triangle; 0 if no wall would stay in view."""
        gap, far = self.spins[0].nearest, self.far
        # A unit that was only guessed is the shortest that it could be.
        if gap < NEAR * self.sight / (1 if self.profile.range_scale == 1 else 2.5):
            raise Hindered(NO_ROOM)
        return 0.0 if gap > FAR * far else min(LEG_SHARE * gap, 0.95 * far - gap, LONGEST_LEG_M)

    def _too_near(self) -> float:
        return 0.45 * self.spins[0].nearest

    def _conclude(self) -> None:
        """Back to the first corner, so that many checks do not carry the robot away."""
        self._note(aim_findings(self.aims, self.profile))
        self._note(self._blind_findings())
        home = self.spins[0].place
        way, _ = move_between(self.mover.pose, np.array([home.real, home.imag, 0]))
        self.mover.turn(math.remainder(float(np.angle(way)), math.pi), 1.0)
        limit, metres = self._too_near(), math.copysign(abs(way), way.real)
        self.mover.go(metres, self._leg_speed(abs(way)), lambda: self.nearest() < limit)

    def _blind_findings(self) -> Iterator[Finding]:
        """The turns showed every sensor the wall that most of them saw."""
        seen = np.array([[np.isfinite(r).any() for r in spin.readings] for spin in self.spins])
        blind, profile = ~seen.any(axis=0), self.profile
        blind &= self.spins[0].nearest + profile.insets < 0.6 * self.far
        is_explained = not all(finding.changes for finding in self.findings)
        if blind.any() and 2 * sum(map(bool, self.aims)) > len(blind) and not is_explained:
            names = ", ".join(sensor_names(profile)[blind])
            yield Finding(f"{names} never saw the wall that the others saw: check its wiring", {})

    @property
    def far(self) -> float:
        """How far past the rim the sensors see, in metres."""
        profile, message = self.profile, self.link.sensors[0].messages[-1]
        far = profile.max_range
        if not profile.reads_intensities:
            declared = declared_limits(message, profile.range_scale)[1]
            far = declared if math.isfinite(declared) else far
        return far - float(profile.insets.min())

    @property
    def sight(self) -> float:
        return min(self.far, self.profile.sensor_reach, 0.3)

    def speed(self, fastest: float = FASTEST_MPS) -> float:
        """At which the robot stops within a third of its sight."""
        return min(fastest, self.sight / 3 / (self.mover.delay + 3 * self.profile.sensor_period))

    def read(self, topic: int, messages: list[Any]) -> Floats:
        """[message, sensor]: metres from the rim, or inf."""
        # Whatever a driver gives under its minimum says more than a contact would.
        source = range_sources(self.profile.model_copy(update={"too_near": "measured"}))[topic]
        distances = np.array([np.atleast_1d(source.measure(message)) for message in messages])
        return np.where(np.isnan(distances), math.inf, distances)

    def nearest(self) -> float:
        sensors = enumerate(self.link.sensors)
        return min(float(self.read(topic, heard.messages[-1:]).min()) for topic, heard in sensors)

    def samples(self, start: float, end: float) -> tuple[list[Floats], list[Floats]]:
        """For each sensor, the poses and the readings."""
        poses: list[Floats] = []
        readings: list[Floats] = []
        for topic, heard in enumerate(self.link.sensors):
            times, messages = _between(heard, start, end)
            columns = list(self.read(topic, messages).T)
            poses += [poses_at(self.link.odometry, times)] * len(columns)
            readings += columns
        return poses, readings

    def _spin(self, angle: float) -> Spin:
        rate = float(np.clip(0.12 / self.profile.sensor_period, 0.95, 1.5))
        move = self.mover.turn(1.03 * angle, rate)
        self._note(reading_findings(self.link.sensors, self.profile))
        poses, readings = self.samples(move.start, move.end)
        place = complex(*poses[0][:, :2].mean(axis=0))
        return Spin(place, [pose[:, 2] for pose in poses], readings)

    def _leg_speed(self, metres: float) -> float:
        return min(FASTEST_MPS, metres / 0.7)

    def _leg(self, metres: float, until: Any) -> Move:
        move = self.mover.go(metres, self._leg_speed(metres), until)
        self.judge_drive(move)
        return move

    def judge_drive(self, move: Move) -> None:
        """With the first turn, the first drive shows how the wheels are wired."""
        turn, (told, made) = self._first_turn, (move.told[0], move.made[0])
        if not told:
            raise Hindered(NO_ROOM)
        if turn is None:
            return
        self._first_turn = None
        self.notes.append(
            f"Told to turn {math.degrees(turn.told[1]):.0f}° and go {1000 * told:.0f} mm, it "
            f"reports {math.degrees(turn.made[1]):.0f}° and {1000 * made:.0f} mm."
        )
        if made < -0.1 * told:
            raise Hindered(
                "Told to go forward, it went backward: reverse both wheels in the driver."
            )
        if turn.made[1] < 0:
            raise Hindered(
                "Told to turn left, it reports a turn to the right. If it made one, swap the two "
                "wheels in the driver; if not, the odometry's heading has the wrong sign."
            )
        _judge(move, 0, "distance", "wheel_radius")


def _between(heard: Heard, start: float, end: float) -> tuple[Floats, list[Any]]:
    """The messages that arrived then, with the times of their readings."""
    first, last = np.searchsorted(heard.arrivals, [start, end], "right")
    first = min(first, last - 1)
    return heard.times[first:last], heard.messages[first:last]


def _judge(move: Move, axis: int, quantity: str, size: str) -> None:
    """A command that comes late changes how far the robot goes, but not how fast."""
    ratio = move.made[axis] / move.told[axis]
    if abs(ratio) < 0.1:
        raise Hindered(NOT_MOVED)
    if max(ratio, move.speed_share) > OTHER_UNIT:
        raise Hindered(WRONG_UNIT)
    if not min(abs(ratio - 1), abs(move.speed_share - 1)) <= TOLERANCE:
        raise Hindered(
            f"The odometry gives {ratio:.0%} of the {quantity} commanded: see that {size} is "
            "right in the profile and in the driver, and that no speed limit is lower."
        )
