"""What `cbrl check` makes of the messages that it heard. Each problem is a cause and a fix."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.nodes.channel import FUTURE_S, OTHER_CLOCK_S
from cbrl_ros.nodes.settings import Safety
from cbrl_ros.robot.guard import GuardSettings
from cbrl_ros.robot.motion import ODOMETRY_TYPE, pose_of
from cbrl_ros.robot.profile import Profile
from cbrl_ros.robot.ranges import RangeSource, stamp_seconds
from cbrl_ros.robot.raw_readings import declared_limits
from cbrl_ros.robot.survey.finding import Finding, amended
from cbrl_ros.robot.survey.readings import (
    likely_scale,
    mark_finding,
    quaternion_problem,
    unit_findings,
)
from cbrl_ros.robot.survey.scan_matching import by_degree
from cbrl_ros.robot.survey.scan_mount import self_hit_finding

SLOWEST_SHARE = 0.75  # of the profile's rate
MOST_INVALID = 0.2


class Endpoint(NamedTuple):
    node: str
    type: str
    qos: str


@dataclass
class Heard:
    """One topic, as the ROS graph lists it and as it arrived. Times are on the ROS clock."""

    topic: str
    type: str
    endpoints: list[Endpoint] = field(default_factory=list)
    messages: list[Any] = field(default_factory=list)
    arrivals: list[float] = field(default_factory=list)
    last_heard: float = 0.0  # time.monotonic()
    undecodable: bool = False
    lacks_variance: bool = False

    @property
    def arrives(self) -> bool:
        return bool(self.messages) or self.undecodable

    @property
    def is_odometry(self) -> bool:
        return self.type == ODOMETRY_TYPE

    def period(self, profile: Profile) -> float:
        return profile.odometry_period if self.is_odometry else profile.sensor_period

    @property
    def stamps(self) -> Floats | None:
        stamps = [stamp_seconds(message) for message in self.messages]
        return np.array(stamps) if stamps and None not in stamps else None

    @property
    def times(self) -> Floats:
        """When each would have arrived over a link with no jitter, whatever the robot's clock."""
        stamps, arrivals = self.stamps, np.array(self.arrivals)
        if stamps is None or not np.ptp(stamps):
            return arrivals
        return stamps + float((arrivals - stamps).min())

    @property
    def rate(self) -> float:
        """A message that is sent twice counts once."""
        stamps = self.stamps
        times = np.unique(stamps) if stamps is not None and np.ptp(stamps) else self.arrivals
        span = float(np.ptp(times)) if len(times) else 0.0
        return (len(times) - 1) / span if span else 0.0

    @property
    def usual_rate(self) -> float:
        """As `rate`, had no message been lost."""
        intervals = np.diff(np.unique(self.times))
        low, usual, high = np.percentile(intervals, [25, 50, 75]) if len(intervals) else (0, 0, 1)
        if high - low > usual / 3:  # they come in bursts
            return self.rate
        return 1 / float(intervals[np.abs(intervals - usual) < usual / 2].mean())

    @property
    def age(self) -> float | None:
        stamps = self.stamps
        return None if stamps is None else float(np.median(self.arrivals - stamps))


@dataclass
class Report:
    rows: list[tuple[str, ...]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    is_complete: bool = False  # whether each sensor's direction was tested

    def add(self, heard: Heard, values: str) -> None:
        types = ", ".join(sorted({short_type(each.type) for each in heard.endpoints}))
        qos = ", ".join(sorted({each.qos for each in heard.endpoints}))
        rate = f"{heard.rate:.1f} Hz" if heard.messages else ""
        age = "" if heard.age is None else f"{1000 * heard.age:.0f} ms"
        age = "own clock" if abs(heard.age or 0) > OTHER_CLOCK_S else age
        self.rows.append((heard.topic, types or "absent", qos, rate, age, values))


def short_type(name: str) -> str:
    return name.rpartition("/")[2]


def absence(heard: Heard, relative: str, setting: str, graph: dict[str, list[str]]) -> str:
    """`graph` has the types of the topics that others use; `setting` names `relative`."""
    for topic in graph:
        if topic != heard.topic and topic.endswith(f"/{relative}"):
            namespace = topic.removesuffix(relative).strip("/")
            fix = f"give --namespace {namespace}" if namespace else "leave out --namespace"
            return f"not there, but the robot has it in another namespace: {fix}."
    if alike := [topic for topic, types in graph.items() if heard.type in types]:
        return (
            f"not there: set {setting} in the profile. Of type {short_type(heard.type)} there "
            f"are {', '.join(alike[:12])}."
        )
    if graph:
        return f"not there: start its driver, or set {setting} in the profile."
    return (
        "not there: start the robot's driver, and see that both computers have the same "
        "ROS_DOMAIN_ID and ROS_AUTOMATIC_DISCOVERY_RANGE=SUBNET."
    )


def stream_problems(heard: Heard, profile: Profile) -> Iterator[str]:
    """Of a topic that has a publisher."""
    if other := {each.type for each in heard.endpoints} - {heard.type}:
        setting = "odometry_topic" if heard.is_odometry else "range_type or range_topics"
        yield f"carries {other.pop()}, not {heard.type}: set {setting} in the profile."
        return
    if len(heard.endpoints) > 1:
        nodes = " and ".join(each.node for each in heard.endpoints)
        yield f"published by {nodes}: stop one, or give each robot its own namespace."
    if heard.lacks_variance:
        yield (
            "comes from a driver on Humble or older, whose Range messages this ROS 2 cannot read: "
            "run cbrl_ros on Humble, or build the driver on this distribution."
        )
    elif heard.undecodable:
        yield (
            f"arrives, but the driver has another definition of {short_type(heard.type)}: run "
            "both on the same ROS 2 distribution, with the same version of that message."
        )
    elif not heard.messages:
        yield (
            "has a publisher, but nothing arrives: see that the device is on, and that no "
            "firewall blocks UDP."
        )
    yield from timing_problems(heard, profile)


def timing_problems(heard: Heard, profile: Profile) -> Iterator[str]:
    rate, fix = (
        1 / heard.period(profile),
        "set sensor_rate, and control_rate no higher, in the profile",
    )
    needed = SLOWEST_SHARE * rate
    if heard.is_odometry:
        needed, fix = min(needed, 1 / Safety().timeout), "deploy with --no-needs-odometry"
    if heard.messages and heard.rate < needed:
        yield f"comes at {heard.rate:.1f} Hz, not {rate:.3g}: fix the link, or {fix}."
    stamps, age = heard.stamps, heard.age
    if stamps is None or age is None:
        return
    if len(stamps) > 1 and not np.ptp(stamps):
        yield "repeats one stamp, so the driver is sending old readings: restart it."
    elif not (-FUTURE_S <= age <= Safety().max_delay or abs(age) > OTHER_CLOCK_S):
        when = f"{abs(age):.1f} s {'old' if age > 0 else 'ahead'}"
        yield (
            f"has stamps {when}: synchronise the two computers' clocks (chrony) or fix the "
            "link; for a simulated robot, and only then, give --use-sim-time."
        )


def read_ranges(heard: Heard, source: RangeSource) -> Floats:
    """[message, sensor]"""
    return np.array([np.atleast_1d(source.read(message)) for message in heard.messages])


def range_values(ranges: Floats, profile: Profile) -> str:
    valid = ranges[~np.isnan(ranges)]
    seen = valid[valid < profile.sensor_reach]
    parts = [f"{seen.min():.3f} to {seen.max():.3f} m"] if len(seen) else []
    parts += ["nothing seen"] * bool(len(valid) and not len(seen))
    parts += [f"{1 - len(valid) / ranges.size:.0%} invalid"] * (len(valid) < ranges.size)
    return ", ".join(parts)


def reading_findings(sensors: list[Heard], profile: Profile) -> Iterator[Finding]:
    """What needs no motion. Each finding assumes that those before it are followed."""
    messages = [message for heard in sensors for message in heard.messages]
    if profile.reads_intensities or not messages:
        return
    for finding in unit_findings(messages, profile):
        profile = amended(profile, [finding])
        yield finding
    yield from mark_finding(messages, profile)
    odd = [h.topic for h in sensors if likely_scale(h.messages or messages, profile) < 0.02]
    if profile.range_scale == 1 and odd:
        yield Finding(f"The unit of {', '.join(odd)} is not that of the rest: fix the driver", {})


def resting_findings(sensors: list[Heard], profile: Profile, moved: bool = False) -> list[Finding]:
    findings = list(reading_findings(sensors, profile))
    if profile.range_type == "LaserScan" and sensors[0].messages:
        scans = [by_degree(message) for message in sensors[0].messages]
        findings += self_hit_finding(scans, amended(profile, findings), moved)
    return findings


def range_problems(heard: Heard, source: RangeSource, profile: Profile) -> Iterator[str]:
    ranges, last = read_ranges(heard, source), heard.messages[-1]
    bearings = np.atleast_1d(np.array(profile.sensor_bearings)[source.sensors])
    insets = np.atleast_1d(profile.insets[source.sensors])
    if (invalid := np.isnan(ranges).mean(axis=0) > MOST_INVALID).any():
        yield f"invalid at {_degrees(bearings[invalid])}: {_invalid_fix(last, profile)}."
    if (touching := (ranges == 0).all(axis=0)).any():
        fix = "scan_ignore_within" if profile.range_type == "LaserScan" else "sensor_insets"
        yield (
            f"reads a contact at {_degrees(bearings[touching])}: move the robot clear; if it is "
            f"clear, check nothing_seen and {fix} in the profile."
        )
    if profile.reads_intensities:
        return
    low, high = declared_limits(last, profile.range_scale)
    allowed = profile.blind_distance + GuardSettings().stop_margin * profile.penalty_distance
    if low - insets.min() > allowed and profile.too_near != "measured":
        yield f"sees nothing nearer than {low:.3g} m: set sensor_min_range to that in the profile."
    if high < 0.8 * min(profile.max_range, profile.sensor_reach + insets.min()):
        yield f"sees only {high:.3g} m far: lower sensor_reach in the profile."


def poses_at(odometry: Heard, times: Floats) -> Floats:
    """[time, (x, y, yaw)], with a yaw that goes on past half a turn."""
    own = odometry.times
    order = np.argsort(own)
    poses = np.array([pose_of(message) for message in odometry.messages])[order]
    poses[:, 2] = np.unwrap(poses[:, 2])
    return np.stack([np.interp(times, own[order], part) for part in poses.T], axis=-1)


def odometry_values(heard: Heard) -> str:
    x, y, yaw = pose_of(heard.messages[-1])
    return f"x {x:.2f} m, y {y:.2f} m, {np.degrees(yaw):.0f}°"


def odometry_problems(heard: Heard) -> Iterator[str]:
    if not np.isfinite([pose_of(message) for message in heard.messages]).all():
        yield "holds a pose that is not finite: restart the driver."
    elif problem := quaternion_problem(heard.messages):
        yield f"{problem}."


def _degrees(bearings: Floats) -> str:
    return ", ".join(f"{bearing:g}°" for bearing in bearings)


def _invalid_fix(message: Any, profile: Profile) -> str:
    if profile.range_type == "Range":
        return f"if {message.range:g} means that nothing is in range, add it to nothing_seen"
    if profile.range_type == "LaserScan":
        return (
            "uncover the scanner; if its NaN means nothing in range, add nan to nothing_seen; if "
            "it has no beams there, fix scan_yaw or take those out of sensor_bearings"
        )
    setting = "sensor_frames" if profile.sensor_frames else "sensor_indices"
    return f"the message holds no valid value for them, so check {setting}"
