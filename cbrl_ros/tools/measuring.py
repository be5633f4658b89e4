"""The nudge of `cbrl init`: it looks for a wall if it sees none, and keeps what it measures."""

import math
from typing import Any

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.robot.ranges import Intensities
from cbrl_ros.robot.survey.calibration import Curve, nearness
from cbrl_ros.robot.survey.readings import scale_finding
from cbrl_ros.robot.survey.scan_mount import round_bearing
from cbrl_ros.robot.survey.spins import LOOK_BACKWARD, Aim, Spin, aim_findings, look_backward
from cbrl_ros.tools.draft import Draft
from cbrl_ros.tools.moves import Hindered, RobotLink
from cbrl_ros.tools.nudge import NEAR, Nudge

MEASURED = "measured by moving"
SEARCH_M, SEARCH_MPS = 1.5, 0.1
SEARCH_RADII, SEARCH_RADIUS_M = 10.0, 0.9  # its curve has the smaller; the first is of the body
FARTHEST_WALL_M = 1.5
SEEN_WELL, GOAL = 0.7, 0.55  # shares of the sensors' range
BRIGHT = 3.5  # times the raw value of nothing seen
RAW_SIDE_M = 0.04
LAST_GAP = 0.2  # of the sensors' range
CAUTION = 0.03  # of the range, by which the wall is taken to be nearer than it seems
CORNER = 3.5  # a corner or a post seems to be in view for this many times the drive
SATURATED = 0.04  # of the curve
NOT_FLAT = "The raw values are not those of a flat wall: put the robot near one, and try again."
NO_WALL = "No wall came into view: put the robot nearer to one, and try again."


def measure(link: RobotLink, draft: Draft) -> list[str]:
    """Gives notes. Raises `Hindered`."""
    profile = draft.profile()
    uncalibrated = profile.reads_intensities and "calibration" not in draft.values
    nudge = (Calibrating if uncalibrated else Measuring)(link, draft)
    nudge.run()
    draft.follow(nudge.findings)
    draft.take_limits(link.sensors, moved=True)
    if nudge.mount and nudge.is_complete:
        fit = nudge.mount.fit()
        draft.assume(MEASURED, scan_yaw=round_bearing(-np.angle(fit[0], deg=True), 90))
        if abs(fit[1]) < profile.radius:
            draft.assume(MEASURED, scan_position=[round(fit[1].real, 2), round(fit[1].imag, 2)])
    elif nudge.mount and "scan_yaw" not in draft.values:
        raise Hindered(f"{nudge.notes[-2]} Or give --scan-yaw.")
    simulated = f"{MEASURED}; it makes simulations alike"
    motion = nudge.mover.model.of()
    draft.set(simulated, command_delay=round(motion.delay - motion.lag, 2))
    draft.set(simulated, motor_time_constant=round(motion.lag, 2))
    draft.set(simulated, dead_band=round(nudge.mover.dead_band, 3) * nudge.has_dead_band)
    return nudge.notes


class Measuring(Nudge):
    def __init__(self, link: RobotLink, draft: Draft) -> None:
        super().__init__(link, draft.profile())
        self._draft = draft

    @property
    def far(self) -> float:
        return min(super().far, FARTHEST_WALL_M)

    def _first_spin(self) -> Spin:
        spin = self._spin(math.tau)
        return spin if self._sees_well(spin.nearest) else self._search()

    def _search(self) -> Spin:
        """On a curve, since a straight line may run beside a wall for ever."""
        curve = 1 / min(SEARCH_RADII * self.profile.radius, SEARCH_RADIUS_M)
        speed = self.speed(SEARCH_MPS)
        length = min(SEARCH_M, math.pi / curve)
        if self._first_turn:
            self.judge_drive(self.mover.go(min(0.03, self.sight / 3), speed, self._has_arrived))
        self.mover.go(length, speed, self._has_arrived, curve)
        spin = self._spin(math.tau)
        if not math.isfinite(spin.nearest):
            raise Hindered(NO_WALL)
        if not self.profile.reads_intensities and spin.nearest < NEAR * self.sight:
            self.mover.go(2 * (spin.nearest - 0.4 * self.sight), speed)
            return self._spin(math.tau)
        return spin

    def _sees_well(self, nearest: float) -> bool:
        return nearest < SEEN_WELL * self.far

    def _has_arrived(self) -> bool:
        return self.nearest() < GOAL * self.far + self.speed(SEARCH_MPS) * self.mover.delay / 2

    def _conclude(self) -> None:
        if "sensor_bearings" in self._draft.values:
            self._note(aim_findings(self.aims, self.profile))
            return
        found = self._all_aims()
        gain = float(np.nanmedian([aim.gain for aim in found]))
        if not self.profile.reads_intensities:
            self._note(scale_finding(self.profile.range_scale / gain, self.profile))
        self._draft.set(MEASURED, sensor_bearings=[round_bearing(a.bearing, 15) for a in found])
        insets = [_inset(aim, found, self.profile.radius) for aim in found]
        self._draft.assume(
            "from the outermost sensor, taken to be on the rim",
            sensor_insets=insets if any(insets) else [0],
        )

    def _all_aims(self) -> list[Aim]:
        if look_backward(self.aims):
            raise Hindered(str(LOOK_BACKWARD))
        if lost := [str(place + 1) for place, aim in enumerate(self.aims) if not aim]:
            raise Hindered(
                f"Of the sensors on {', '.join(self.profile.range_topics)}, number "
                f"{' and '.join(lost)} did not show a direction: try again beside a bare wall, "
                "leave it out of --range-topics, or give --sensor-bearings."
            )
        if not self.aims:
            raise Hindered(NO_WALL)
        return [aim for aim in self.aims if aim]


class NotFlat(Hindered):
    pass


class Calibrating(Measuring):
    """Readings are `nearness`, since no table gives metres yet. Higher raw values are nearer."""

    def __init__(self, link: RobotLink, draft: Draft) -> None:
        super().__init__(link, draft)
        self._intensities = Intensities(self.profile)
        self._background: Floats | None = None

    def read(self, topic: int, messages: list[Any]) -> Floats:
        raw = np.array([*map(self._intensities.raw, messages)])
        if self._background is None:  # of the first turn
            self._background = np.percentile(raw, 10, axis=0)
        return nearness(raw, self._background)

    def _survey_sensors(self) -> None:
        """It turns its back on a corner once, and looks for a better wall."""
        try:
            super()._survey_sensors()
        except NotFlat:
            self.mover.turn(math.pi, 1.5)
            speed, limit = self.speed(SEARCH_MPS), self._too_near()
            self.mover.go(2 * self.profile.radius, speed, lambda: self.nearest() < limit)
            self.spins = [self._search()]
            self._compare_spins()

    def _sees_well(self, nearest: float) -> bool:
        assert self._background is not None
        return nearest < -math.log(BRIGHT * max(float(np.median(self._background)), 10))

    def _has_arrived(self) -> bool:
        return self._sees_well(self.nearest())

    def _side(self) -> float:
        return min(0.35 * self.profile.radius, RAW_SIDE_M)

    def _too_near(self) -> float:
        return self.spins[0].nearest - math.log(BRIGHT)

    def _conclude(self) -> None:
        """An array may also hold sensors that look at the floor, and so never see the wall."""
        sees = [
            sum(np.isfinite(spin.readings[place]).sum() > 3 for spin in self.spins) > 1
            for place in range(len(self.aims))
        ]
        kept = [i for i, aim in enumerate(self.aims) if sees[i] or self.profile.sensor_frames]
        self._calibrate([aim if sees[place] else None for place, aim in enumerate(self.aims)])
        if len(kept) < len(sees) and not self.profile.sensor_indices:
            self._draft.set("the others never saw the wall", sensor_indices=kept)
        self.aims = [self.aims[place] for place in kept]
        if "sensor_bearings" in self._draft.values:
            unscaled = [aim and aim._replace(gain=math.nan) for aim in self.aims]
            self._note(aim_findings(unscaled, self._draft.profile()))
        else:
            bearings = [round_bearing(aim.bearing, 15) for aim in self._all_aims()]
            self._draft.set(MEASURED, sensor_bearings=bearings)

    def _calibrate(self, aims: list[Aim | None]) -> None:
        """Faces the wall, backs off until it is out of sight, and then drives up to it."""
        seeing = {place: aim for place, aim in enumerate(aims) if aim}
        if not seeing:
            raise Hindered(NO_WALL)
        front = min(seeing, key=lambda place: abs(seeing[place].bearing))
        mover, wall, radius = self.mover, seeing[front].obstacle, self.profile.radius
        mover.turn(math.remainder(wall - mover.pose[2], math.tau), 1.2)
        start, limit = self.link.now(), self._too_near()
        normal = np.array([math.cos(wall), math.sin(wall)])

        def latest(count: int) -> Floats:
            return self.read(0, self.link.sensors[0].messages[-count:])[:, front]

        def drive() -> tuple[Floats, Floats]:
            poses, readings = self.samples(start, self.link.now())
            return -poses[front][:, :2] @ normal, readings[front]

        speed = self.speed(SEARCH_MPS) / 1.5
        mover.go(
            -3 * radius, speed, lambda: bool(np.isinf(latest(3)).all() or self.nearest() < limit)
        )
        # The turns were made no nearer than the nearest corner, so that far is safe.
        corner = max(normal @ [spin.place.real, spin.place.imag] for spin in self.spins)
        mover.go(corner - mover.pose[:2] @ normal, speed)
        if not (curve := Curve(*drive())).usable:
            raise NotFlat(NOT_FLAT)
        zero, _ = curve.zero(self.spins, aims, radius)
        span = curve.away[-1] - zero
        if span > CORNER * np.ptp(curve.away):
            raise NotFlat(NOT_FLAT)
        brightest = [math.inf, 0.0]

        def touches() -> bool:
            """The estimate was too far, if the values rise no more."""
            here = float(mover.pose[:2] @ normal)
            if (reading := float(np.median(latest(3)))) < brightest[0]:
                brightest[:] = reading, here
            return here - brightest[1] > LAST_GAP * span

        if (rest := -mover.pose[:2] @ normal - zero - LAST_GAP * span) > 0:
            mover.go(rest, speed / 1.5, touches)
        touched = touches()
        away, readings = drive()
        # Noise gives new highs while the wheels push, so the first of them marks the contact.
        saturated = readings < brightest[0] + SATURATED * np.ptp(curve.readings)
        free = away >= (away[saturated].max(initial=away.min()) if touched else -math.inf)
        curve = whole if (whole := Curve(away[free], readings[free])).usable else curve
        if touched:
            mover.go(-span / 4, speed)
        # From so near, the wall stays in view through a wide angle, which fixes the zero best.
        zero, width = curve.zero([*self.spins, self._spin(math.pi)], aims, radius)
        mover.go(span / 3, speed, lambda: self.nearest() < brightest[0] - 1)
        table = curve.table(curve.away[0] if touched else min(zero + CAUTION * span, curve.away[0]))
        self._draft.set(f"{MEASURED} toward a wall; a darker one seems farther", calibration=table)
        self._draft.set(MEASURED, sensor_width=float(round(width)))


def _inset(aim: Aim, aims: list[Aim], radius: float) -> float:
    """How much more it reads than its fellows, if that is more than a poor sensor's error."""
    fellows = [each.least for each in aims if math.cos(each.obstacle - aim.obstacle) > 0.9]
    more = aim.least - float(np.percentile(fellows, 25))
    return round(min(more, radius), 2) if more > 0.3 * aim.least else 0.0
