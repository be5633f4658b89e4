"""The profile that `cbrl init` is putting together. Nothing here needs rclpy."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from os.path import commonpath
from typing import Any

import numpy as np

from cbrl_ros.bags.catalogue import Topic
from cbrl_ros.bags.choice import choose, describe
from cbrl_ros.bags.settings import BagChoice
from cbrl_ros.errors import UserError
from cbrl_ros.robot.flaw_fields import FlawFields
from cbrl_ros.robot.hazards import SWITCH_TYPE, VECTOR_TYPE
from cbrl_ros.robot.motion import COMMAND_TYPES
from cbrl_ros.robot.profile import Profile
from cbrl_ros.robot.profile_fields import TURNING_AWAY_S, ProfileFields
from cbrl_ros.robot.raw_readings import declared_limits, raw_values
from cbrl_ros.robot.survey.finding import Finding, profile_line
from cbrl_ros.robot.survey.frames import FrameTree
from cbrl_ros.tools.diagnosis import Heard, resting_findings, short_type

Ask = Callable[[list[str]], dict[str, Any]]

GIVEN = "given"
SIZES = ("body_diameter", "wheel_radius", "wheel_separation", "max_wheel_speed")
# What a known driver does, and listening cannot show.
OF_A_DRIVER = ("too_near", "nothing_seen", "command_timeout", "max_wheel_acceleration")
OF_A_MODEL = (*SIZES, "sensor_bearings", "sensor_insets", "sensor_frames")
SWITCHES = {"bumper_topics": "bump", "cliff_topics": "cliff", "wheel_drop_topics": "wheel_?drop"}
RAW_TOPIC = re.compile(r"(^|[/_])ir($|[/_])|prox|infrared", re.IGNORECASE)
OPTIONS = {
    "--ranges": "--range-topics",
    "--odom": "--odometry-topic",
    "--commands": "--command-topic",
    "--bag-namespace": "--namespace",
}
SECTORS = [0, 30, 60, 90, 120, 150, 180, -150, -120, -90, -60, -30]
USUAL_ACCELERATION = 1.0
FASTEST_CONTROL_HZ, USUAL_CONTROL_HZ = 16.0, 10.0
PENALTY_DIAMETERS = PENALTY_SHARE = 0.75  # the second is a share of the sensors' range
SCAN_PENALTY_WIDTHS = 0.6


class Draft:
    """Each key has a value and its source. What the user gave is never replaced."""

    def __init__(self, given: dict[str, Any], ask: Ask) -> None:
        self.values, self.sources, self._ask = dict(given), dict.fromkeys(given, GIVEN), ask
        self.known: Profile | None = None  # the shipped robot that has these topics
        self._columns = 1

    def set(self, source: str, **values: Any) -> None:
        for key, value in values.items():
            if self.sources.get(key) != GIVEN:
                self.values[key], self.sources[key] = value, source

    def assume(self, source: str, **values: Any) -> None:
        self.set(source, **{key: v for key, v in values.items() if key not in self.values})

    def follow(self, findings: Iterable[Finding]) -> None:
        for finding in findings:
            changes = dict(finding.changes)
            for derived in ("penalty_distance", "sensor_reach"):
                changes.pop(derived, None)
            if not changes or GIVEN in map(self.sources.get, list(changes)[:1]):
                raise UserError(str(finding).replace("in the profile", "or leave that option out"))
            self.set(finding.cause[0].lower() + finding.cause[1:], **changes)

    def require(self, keys: Iterable[str]) -> None:
        missing = [key for key in keys if key not in self.values]
        if missing:
            self.set(GIVEN, **self._ask(missing))

    def choose_topics(self, topics: Sequence[Topic], namespace: str) -> tuple[str, list[Topic]]:
        """Gives the robot's own namespace, and its range topics and then its odometry."""
        prefix = f"/{namespace.strip('/')}/".replace("//", "/")
        topics = [topic for topic in topics if topic.name.startswith(prefix) and topic.count]
        wanted = [prefix + name.lstrip("/") for name in self.values.get("range_topics", [])]
        named = {"odom": "odometry_topic", "commands": "command_topic"}
        options = {option: self.values.get(key, "").lstrip("/") for option, key in named.items()}
        usable = [
            t for t in topics if not wanted or t.name in wanted or "sensor_msgs" not in t.type
        ]
        try:
            choice = choose(usable, BagChoice(bag_namespace=namespace, **options), None)
        except UserError as error:
            text = re.sub("|".join(OPTIONS), lambda option: OPTIONS[option[0]], str(error))
            raise UserError(f"Cannot tell the robot's topics: {text}") from None
        arrays = [t for t in topics if t.type.endswith("MultiArray") and RAW_TOPIC.search(t.name)]
        ranges = [t for name in wanted for t in topics if t.name == name]
        ranges = ranges if wanted else choice.ranges or arrays[:1]
        if not (ranges and choice.odometry) or len(ranges) < len(wanted):
            lacking = "--range-topics" if choice.odometry else "--odometry-topic"
            raise UserError(f"Start the robot's driver, or give {lacking}. {describe(topics)}")
        self.known = choice.profile if choice.ranges == ranges else None
        used = [*ranges, choice.odometry, *filter(None, [choice.commands])]
        own = commonpath([topic.name.rpartition("/")[0] or "/" for topic in used]).rstrip("/")
        names = [topic.name.removeprefix(f"{own}/") for topic in used]
        self.set("", range_topics=names[: len(ranges)], range_type=short_type(ranges[0].type))
        self.set("", odometry_topic=names[len(ranges)])
        if choice.commands:
            self.set("", command_topic=names[-1])
            if choice.commands.type == COMMAND_TYPES["twist_stamped"]:
                self.set("", command_type="twist_stamped")
        beside = {t.name.removeprefix(f"{own}/"): t.type for t in topics if t.name.startswith(own)}
        for key, word in SWITCHES.items():
            found = [n for n, kind in beside.items() if kind == SWITCH_TYPE and re.search(word, n)]
            self.set("found by name; true must mean danger", **{key: found})
        self.set("", hazard_vector_topics=[n for n, kind in beside.items() if kind == VECTOR_TYPE])
        return own, used[: len(ranges) + 1]

    def take_sizes(self, frames: FrameTree) -> None:
        if "footprint" in self.values:
            self.values["body_diameter"] = 2 * max(math.hypot(*c) for c in self.values["footprint"])
        self.assume("from robot_description", **frames.sizes())
        self.require(SIZES)
        if self.known and abs(self.values["body_diameter"] / self.known.body_diameter - 1) > 0.15:
            self.known = None
        self.take_from_known(OF_A_DRIVER)
        self.assume(
            "assumed; lower it for a heavy robot", max_wheel_acceleration=USUAL_ACCELERATION
        )

    def take_from_known(self, keys: Iterable[str]) -> None:
        if self.known:
            values = self.known.model_dump(include=set(keys), exclude_unset=True)
            self.assume(f"as for the shipped {self.known.name}, which has these topics", **values)

    def take_messages(self, sensors: list[Heard], odometry: Heard, frames: FrameTree) -> None:
        for heard in (*sensors, odometry):
            if len(heard.messages) < 2:
                raise UserError(f"Too little arrives on {heard.topic}: see that the device is on.")
        rate = float(f"{np.median([heard.usual_rate for heard in sensors]):.3g}")
        control = rate if rate <= FASTEST_CONTROL_HZ else USUAL_CONTROL_HZ
        self.set("measured", sensor_rate=rate, control_rate=control)
        self.set("measured", odometry_rate=float(f"{odometry.usual_rate:.3g}"))
        last = [heard.messages[-1] for heard in sensors]
        self._columns = len(raw_values(last[0]))
        if hasattr(last[0], "readings"):
            names = sorted(reading.header.frame_id for reading in last[0].readings)
            self.set("", sensor_frames=[name.rpartition("/")[2] for name in names])
            self._take_poses([frames.sensor_pose(name) for name in self.values["sensor_frames"]])
        elif hasattr(last[0], "header"):
            # A driver that names the base as a sensor's frame says nothing of its place.
            named = {message.header.frame_id for message in last}
            if len(named) == len(last):
                self._take_poses([frames.sensor_pose(m.header.frame_id) for m in last])
        if self.values["range_type"] == "Range":
            width = math.degrees(np.median([message.field_of_view for message in last]))
            self.set("from the messages", sensor_width=float(round(min(abs(width), 120))))
        self.take_limits(sensors)

    def take_limits(self, sensors: list[Heard], moved: bool = False) -> None:
        """Call it again once the robot has moved, since it has then seen more."""
        if self.profile().reads_intensities:
            return
        self.follow(resting_findings(sensors, self.profile(), moved))
        scale = self.values.get("range_scale", 1.0)
        lows, highs = zip(*(declared_limits(h.messages[-1], scale) for h in sensors), strict=True)
        limits = {"sensor_min_range": max(lows), "sensor_max_range": min(highs)}
        self.set(
            "from the messages", **{k: float(f"{v:.4g}") for k, v in limits.items() if v < 200}
        )
        if self.values["range_type"] == "LaserScan":
            self._take_sectors(sensors[0].messages)
            readings = np.concatenate([raw_values(scan) for scan in sensors[0].messages])
            # In a small room every beam has an echo, and in a large one a 0 would be a contact.
            if lows[0] and (readings * scale < highs[0]).all() and (readings > 0).all():
                source = "the usual marks, since every beam had an echo"
                self.assume(source, nothing_seen=[0.0, "nan", "inf"])
        elif (
            len({m.range for h in sensors for m in h.messages if 0 < m.range * scale < min(lows)})
            > 2
        ):
            self.set("it gave readings under its minimum", too_near="measured")
        if 0 in self.values.get("nothing_seen", ()):
            self.assume("assumed, since it has a 0 for no echo", too_near="nothing_seen")

    def _take_sectors(self, scans: list[Any]) -> None:
        """Only those into which beams point."""
        profile, step = self.profile(), scans[-1].angle_increment
        sign = -1 if profile.scan_upside_down else 1
        beams = np.concatenate([s.angle_min + step * np.arange(len(s.ranges)) for s in scans[-20:]])
        beams = sign * beams + math.radians(profile.scan_yaw)
        covered = [b for b in SECTORS if np.cos(beams - math.radians(b)).max(initial=0) > 0.99]
        self.set("sectors of the scan", sensor_bearings=covered, sensor_width=30.0)
        # Along a wall, the second difference of three beams is noise alone, times the root of 6.
        beams = raw_values(scans[-1]) * profile.range_scale
        bends = np.abs(np.diff(np.where((beams > 0) & (beams < 2), beams, math.nan), 2))
        if np.isfinite(bends).any():
            noise = float(np.nanmedian(bends)) / (0.6745 * math.sqrt(6))
            self.assume("measured", range_noise=round(float(np.clip(noise, 0.001, 0.02)), 3))

    def _take_poses(self, poses: list[Any]) -> None:
        if any(pose is None for pose in poses):
            return
        yaws = [round(math.degrees(math.atan2(pose[1, 0], pose[0, 0])), 1) for pose in poses]
        places = [pose[:2, 3].round(4).tolist() for pose in poses]
        if self.values["range_type"] == "LaserScan":
            hanging = bool(poses[0][2, 2] < 0)
            self.set("from tf", scan_position=places[0], scan_yaw=yaws[0], scan_upside_down=hanging)
        else:
            self.set("from tf", sensor_bearings=yaws)
            if "sensor_insets" not in self.values:
                self.set("from tf", sensor_positions=places)

    def profile(self) -> Profile:
        """With stand-ins for what is not known yet."""
        values = dict(self.values)
        kind = values["range_type"]
        if kind not in ("Range", "LaserScan"):
            keys = values.get("sensor_indices") or values.get("sensor_frames")
            values.setdefault("sensor_bearings", [0] * (len(keys or ()) or self._columns))
            values.setdefault("calibration", [[0, 1], [0.5 * values["body_diameter"], 0]])
        values.setdefault("sensor_bearings", [0] * len(values["range_topics"]))
        if kind == "LaserScan":
            values.setdefault("sensor_width", 30.0)
        return Profile.checked(self._distances(values) | values)

    def text(self) -> str:
        profile = self.profile()
        self.assume(
            "a range shorter than this is penalised", penalty_distance=profile.penalty_distance
        )
        self.assume("the learner heeds nothing farther", sensor_reach=profile.sensor_reach)
        self.assume("assumed", range_noise=round(min(0.003, 0.02 * profile.sensor_reach), 4))
        lines = ["# Written by cbrl init. Metres, seconds, and degrees with left positive."]
        fields = sorted(Profile.model_fields.items(), key=lambda f: f[0] in FlawFields.model_fields)
        for key, field in fields:
            value = getattr(profile, key)
            if key in self.sources and value != field.default:
                source = self.sources[key].replace(GIVEN, "")
                lines.append(profile_line(key, value) + f"  # {source}" * bool(source))
        return "\n".join([*lines, ""])

    def _distances(self, values: dict[str, Any]) -> dict[str, Any]:
        """The penalty begins 3/4 of a body away, and the reach is enough for the top speed."""
        plain = {"name": "robot", "sensor_reach": 0.005, "penalty_distance": 0.005}
        bare = ProfileFields.checked(plain | values)
        blind, seen = bare.blind_distance, bare.sensor_max_range or math.inf
        seen = (max(bare.calibration)[0] if bare.calibration else seen) - float(bare.insets.min())
        seen = values.get("sensor_reach", math.floor(1e4 * min(seen, 20) + 1e-6) / 1e4)
        penalty = max(PENALTY_DIAMETERS * bare.body_diameter + blind / 2, 1.6 * blind)
        usual_reach = 2 * values.get("penalty_distance", penalty)
        if bare.range_type == "LaserScan":  # nothing hides between its beams
            penalty = max(SCAN_PENALTY_WIDTHS * 2 * bare.outline.inner_radius + blind, 1.6 * blind)
        penalty = values.get("penalty_distance", penalty)
        warning = TURNING_AWAY_S + bare.period + bare.sensor_period
        reach = min(seen, round(max(usual_reach, blind + 1.05 * warning * bare.max_wheel_speed), 2))
        penalty = min(penalty, max(PENALTY_SHARE * reach, (blind + reach) / 2))
        return plain | {"sensor_reach": reach, "penalty_distance": round(penalty, 3)}
