"""A difference between a robot and its profile, with the lines that end it."""

import json
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from cbrl_ros.robot.profile import Profile

CLEAR_OF_BLIND = 1.5  # the penalty must begin this far out, in blind distances


class Finding(NamedTuple):
    cause: str
    changes: dict[str, Any]

    def __str__(self) -> str:
        lines = " and ".join(f"'{profile_line(*change)}'" for change in self.changes.items())
        return f"{self.cause}: set {lines} in the profile." if lines else f"{self.cause}."


def profile_line(key: str, value: Any) -> str:
    return f"{key}: {_yaml(value)}"


def amended(profile: Profile, findings: Iterable[Finding]) -> Profile:
    return profile.changed(**{k: v for finding in findings for k, v in finding.changes.items()})


def with_room_to_stop(profile: Profile, changes: dict[str, Any]) -> dict[str, Any]:
    """`changes`, and longer distances if they leave the robot blind to its penalty distance."""
    blind = profile.model_copy(update=changes).blind_distance
    if CLEAR_OF_BLIND * blind <= profile.penalty_distance:
        return changes
    penalty = round(CLEAR_OF_BLIND * blind + 0.005, 2)
    longer = {"sensor_reach": 2 * penalty} if penalty > profile.sensor_reach else {}
    return changes | {"penalty_distance": penalty} | longer


def _yaml(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_yaml, value))}]"
    if isinstance(value, float):
        return f"{value + 0.0:.6g}"
    is_word = re.fullmatch(r"[a-z][\w/]*", str(value), re.IGNORECASE | re.ASCII)
    is_plain = is_word and str(value).lower() not in ("true", "false", "null")
    return str(value) if is_plain else json.dumps(value, ensure_ascii=False)
