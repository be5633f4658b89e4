"""Which of a bag's topics carry the robot's ranges, odometry and commands."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from os.path import commonpath

from cbrl_ros.bags.catalogue import Topic
from cbrl_ros.bags.messages import RANGE, SCAN
from cbrl_ros.bags.settings import BagChoice
from cbrl_ros.errors import UserError
from cbrl_ros.files import shipped_names
from cbrl_ros.robot.motion import COMMAND_TYPES, ODOMETRY_TYPE
from cbrl_ros.robot.profile import FOLDER, Profile, load_profile
from cbrl_ros.robot.ranges import range_message_type

ODOMETRY_NAMES = ("odom", "odometry/filtered", "odometry", "wheel/odometry", "wheel_odom")
COMMAND_NAMES = ("cmd_vel", "cmd_vel_unstamped", "cmd_vel_stamped", "cmd_vel_out")
SCAN_NAMES = ("scan", "base_scan", "laser_scan", "scan_filtered", "scan_raw")
LOOKS_AT_THE_FLOOR = re.compile(r"cliff|ground|floor|/gs\d", re.IGNORECASE)
TRUE_POSE = re.compile(r"ground_?truth|true_", re.IGNORECASE)


@dataclass(frozen=True)
class Choice:
    profile: Profile | None
    ranges: list[Topic]
    odometry: Topic | None
    commands: Topic | None

    @property
    def names(self) -> dict[str, list[str]]:
        roles: dict[str, Sequence[Topic | None]] = {
            "ranges": self.ranges,
            "odometry": [self.odometry],
            "commands": [self.commands],
        }
        return {role: [topic.name for topic in topics if topic] for role, topics in roles.items()}


def choose(topics: Sequence[Topic], options: BagChoice, profile: Profile | None) -> Choice:
    """With no `profile`, a shipped robot is recognised by the names of its range topics."""
    finder = _Finder(topics, options.bag_namespace)
    own_odometry = (profile.odometry_topic,) if profile else ()
    odometry = finder.one([ODOMETRY_TYPE], own_odometry + ODOMETRY_NAMES, "--odom", options.odom)
    finder.anchor = odometry.name if odometry else ""
    if profile:
        ranges = _ranges_of_robot(finder, profile, options.range_topics)
    elif options.range_topics:
        ranges = [finder.named(name, [RANGE, SCAN], "--ranges") for name in options.range_topics]
    else:
        profile, ranges = _any_ranges(finder)
    finder.anchor = finder.anchor or (ranges[0].name if ranges else "")
    types = [COMMAND_TYPES["twist"], COMMAND_TYPES["twist_stamped"]]
    if profile and profile.command_type == "wheel_speeds":
        types = [COMMAND_TYPES["wheel_speeds"]]
    own_commands = (profile.command_topic,) if profile else ()
    commands = finder.one(types, own_commands + COMMAND_NAMES, "--commands", options.commands)
    if not (ranges or odometry or commands):
        place = f" under {finder.prefix}" if options.bag_namespace else ""
        raise UserError(f"it has no ranges, odometry or commands{place}. {describe(topics)}")
    return Choice(profile, ranges, odometry, commands)


def describe(topics: Sequence[Topic], most: int = 40) -> str:
    shown = [
        f"{t.name} ({t.type}, {t.count} messages{'' if t.encoding == 'cdr' else ', not in CDR'})"
        for t in sorted(topics, key=lambda topic: not topic.count)[:most]
    ]
    more = f", and {len(topics) - most} more" if len(topics) > most else ""
    return f"It holds {', '.join(shown) or 'no topics'}{more}."


class _Finder:
    def __init__(self, topics: Sequence[Topic], namespace: str) -> None:
        self.all = topics
        self.prefix = f"/{namespace.strip('/')}/".replace("//", "/")
        self.anchor = ""  # a topic already chosen; its neighbours belong to the same robot

    def of_type(self, types: Sequence[str]) -> list[Topic]:
        return [t for t in self._readable(types) if t.name.startswith(self.prefix)]

    def named(self, name: str, types: Sequence[str], option: str) -> Topic:
        for full_name in (self.prefix + name, "/" + name.lstrip("/")):
            for topic in sorted(self.all, key=lambda topic: -topic.count):
                if topic.name == full_name and topic.type in types:
                    return topic
        others = ", ".join(topic.name for topic in self._readable(types))
        fix = f"give one of {others}" if others else f"it has no {' or '.join(types)} at all"
        raise UserError(f"{option} is {name}, which has no such messages: {fix}.")

    def one(
        self, types: Sequence[str], usual: Sequence[str], option: str, given: str = ""
    ) -> Topic | None:
        if given:
            return self.named(given, types, option)

        def rank_of(topic: Topic) -> tuple[bool, int, bool]:
            ranks = (rank for rank, name in enumerate(usual) if topic.name.endswith(f"/{name}"))
            in_place = topic.name.removeprefix(self.prefix) in usual
            return bool(TRUE_POSE.search(topic.name)), next(ranks, len(usual)), not in_place

        best = _least(self.neighbours(self.of_type(types)), rank_of)
        if len({topic.name for topic in best}) > 1:
            raise _ambiguous(best, f"choose with {option} TOPIC or --bag-namespace NAME")
        return max(best, key=lambda topic: topic.count, default=None)

    def neighbours(self, topics: list[Topic]) -> list[Topic]:
        """Those that share the most of their namespace with the anchor, and are no sibling's."""
        anchor = self.anchor.split("/")
        others = (topic.name.split("/") for topic in self._readable([ODOMETRY_TYPE]))
        alike = [name for name in others if name != anchor and name[2:] == anchor[2:] != []]
        siblings = tuple(f"/{name[1]}/" for name in alike)
        topics = [topic for topic in topics if not topic.name.startswith(siblings)]
        return _least(topics, lambda topic: -len(commonpath([self.anchor or "/", topic.name])))

    def listed_in(self, profile: Profile) -> list[Topic]:
        """The profile's range topics, all under one namespace, or else none."""
        by_name = {topic.name: topic for topic in self.of_type([range_message_type(profile)])}
        first = profile.range_topics[0]
        groups = {}
        for name, topic in by_name.items():
            names = [name.removesuffix(first) + each for each in profile.range_topics]
            if name.endswith(f"/{first}") and set(names) <= by_name.keys():
                groups[topic] = [by_name[each] for each in names]
        best = _least(self.neighbours(list(groups)), lambda t: t.name != self.prefix + first)
        if len(best) > 1:
            raise _ambiguous(best, "choose with --ranges TOPIC or --bag-namespace NAME")
        return groups[best[0]] if best else []

    def _readable(self, types: Sequence[str]) -> list[Topic]:
        return [t for t in self.all if t.type in types and t.count and t.encoding == "cdr"]


def _ranges_of_robot(finder: _Finder, profile: Profile, given: Sequence[str]) -> list[Topic]:
    kind, needed = range_message_type(profile), profile.range_topics
    ranges = [finder.named(name, [kind], "--ranges") for name in given] or finder.listed_in(profile)
    if not ranges and kind == SCAN and (scan := finder.one([SCAN], SCAN_NAMES, "--ranges")):
        ranges = [scan]
    if len(ranges) != len(needed):
        raise UserError(
            f"the robot '{profile.name}' has its ranges on {', '.join(needed)} ({kind}): choose "
            f"another --robot, or give --ranges for each, in that order. {describe(finder.all)}"
        )
    return ranges


def _any_ranges(finder: _Finder) -> tuple[Profile | None, list[Topic]]:
    """Many robots have a scan, so it tells nothing of the robot. Raw intensities come last."""
    shipped = (load_profile(name) for name in shipped_names(FOLDER, ".yaml"))
    known = [
        (p, found) for p in shipped if p.range_type != "LaserScan" if (found := finder.listed_in(p))
    ]
    for profile, found in known:
        if not profile.reads_intensities:
            return profile, found
    if scan := finder.one([SCAN], SCAN_NAMES, "--ranges"):
        return None, [scan]
    ahead = [t for t in finder.of_type([RANGE]) if not LOOKS_AT_THE_FLOOR.search(t.name)]
    return known[0] if known and not ahead else (None, finder.neighbours(ahead))


def _least(topics: list[Topic], key: Callable) -> list[Topic]:
    least = min(map(key, topics), default=None)
    return [topic for topic in topics if key(topic) == least]


def _ambiguous(topics: Sequence[Topic], fix: str) -> UserError:
    return UserError(f"any of {', '.join(topic.name for topic in topics)} would do: {fix}.")
