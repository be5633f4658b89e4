"""What a profile must satisfy beyond the bounds of each value."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any, get_origin

import numpy as np

from cbrl_ros.robot.profile_fields import ProfileFields

MAX_SENSORS = 64
MAX_LIST_LENGTH = 256
MAX_NAME_LENGTH = 200
MAX_INDEX = 4095
MAX_READING = 1e9
TOPIC_NAME = re.compile(r"[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)

SCAN_SETTINGS = ("scan_position", "scan_yaw", "scan_upside_down", "scan_ignore_within")


def tidy(name: str, annotation: Any, value: Any) -> Any:
    """Accepts the forms that people write, such as one item for a list of one."""
    if value is None:
        raise ValueError("give a value, or remove the line")
    if get_origin(annotation) is not tuple:
        return _tidy_item(name, annotation, value)
    if name == "footprint" and isinstance(value, str):
        value = json.loads(value)  # Nav2 writes the list in quotes
    items = value if isinstance(value, list | tuple) else [value]
    if len(items) > MAX_LIST_LENGTH:
        raise ValueError(f"the limit is {MAX_LIST_LENGTH} items")
    if isinstance(value, str) and "," in value:
        raise ValueError("put the list in square brackets")
    return [_tidy_item(name, None, item) for item in items]


def conflicts(profile: ProfileFields) -> Iterator[str]:
    """Each as cause and fix. Later ones assume that the earlier ones are fixed."""
    yield from _sensor_conflicts(profile)
    yield from _outline_conflicts(profile)
    yield from _topic_conflicts(profile)
    if profile.reads_intensities:
        yield from _intensity_conflicts(profile)
    yield from _length_conflicts(profile)


def _tidy_item(name: str, annotation: Any, value: Any) -> Any:
    if isinstance(value, bool) and annotation is not bool:
        raise ValueError("true or false makes no sense here")
    if name == "nothing_seen":
        return _spelt(value)
    if name == "too_near" and value == -math.inf:
        return "-inf"
    if not isinstance(value, str):
        return value
    if not (0 < len(value) <= MAX_NAME_LENGTH and value.isprintable()):
        raise ValueError(f"give 1 to {MAX_NAME_LENGTH} printable characters")
    if name == "range_type":
        return value.rpartition("/")[2]
    if name == "command_type":
        short = value.rpartition("/")[2]
        return {"Twist": "twist", "TwistStamped": "twist_stamped"}.get(short, value.lower())
    if name in ("range_reliability", "too_near"):
        return value.lower().replace(" ", "_")
    if "_topic" in name:
        # Always relative, so that a simulated run cannot leave its namespace for a real robot's.
        value = value.removeprefix("/")
        if not TOPIC_NAME.fullmatch(value):
            raise ValueError("a topic is made of letters, digits and _, with / between its parts")
    return value


def _spelt(reading: Any) -> float | str:
    try:
        number = float(reading)
    except (TypeError, ValueError, OverflowError):
        raise ValueError("give numbers, inf or nan") from None
    if number == -math.inf:
        raise ValueError("-inf means too near; give numbers, inf or nan")
    return number if math.isfinite(number) else str(number)


def _sensor_conflicts(profile: ProfileFields) -> Iterator[str]:
    bearings, count = np.array(profile.sensor_bearings), profile.sensor_count
    if not 1 <= count <= MAX_SENSORS:
        yield f"sensor_bearings lists {count} sensors; give 1 to {MAX_SENSORS}"
    if np.abs(bearings).max() > 360:
        yield "sensor_bearings must lie between -360 and 360 degrees"
    if np.abs(bearings).max() < math.tau and (bearings % 1).any():
        yield "sensor_bearings look like radians; give degrees"
    if np.cos(profile.bearings).max() <= 0.5 + 1e-9:
        yield "no sensor looks ahead; sensor_bearings needs one within 60 degrees of 0"
    for name in ("sensor_insets", "range_gains"):
        if len(getattr(profile, name)) not in (1, count):
            yield f"{name} needs one number, or one for each of the {count} sensors"
    if not profile.nothing_seen:
        yield "nothing_seen is empty; give at least one reading, such as inf"
    marks = [m for m in (*profile.nothing_seen, *profile.invalid_readings) if isinstance(m, float)]
    if any(abs(mark) > MAX_READING for mark in marks):
        yield f"nothing_seen and invalid_readings take numbers up to {MAX_READING:g}"
    if set(profile.nothing_seen) & set(profile.invalid_readings):
        yield "nothing_seen and invalid_readings share a reading; keep it in one"
    if 0 < profile.sensor_rate < 2:
        yield "sensor_rate is under 2 Hz, too slow to drive by"
    if profile.sensor_period > 1.01 * profile.period:
        yield f"control_rate is above sensor_rate; set it to {profile.sensor_rate:g} or less"


def _outline_conflicts(profile: ProfileFields) -> Iterator[str]:
    if profile.footprint and len(set(profile.footprint)) < 3:
        yield "footprint needs three or more corners, each as [x, y] in metres"
    if profile.outline.inner_radius < profile.radius / 50:
        yield "footprint must enclose [0, 0], the middle of the axle; list its corners in order"
    if not profile.sensor_positions:
        return
    if len(profile.sensor_positions) != profile.sensor_count:
        yield f"sensor_positions needs [x, y] for each of the {profile.sensor_count} sensors"
    if any(profile.sensor_insets):
        yield "sensor_positions and sensor_insets say the same; keep one"
    if profile.outline.gap(profile.ray_origins).max() > profile.radius / 50:
        yield "one of sensor_positions lies outside the body; give metres from the axle's middle"


def _topic_conflicts(profile: ProfileFields) -> Iterator[str]:
    kind, topics = profile.range_type, profile.range_topics
    if kind == "Range" and len(topics) != profile.sensor_count:
        yield (
            f"range_topics lists {len(topics)} and sensor_bearings {profile.sensor_count}; give "
            "one Range topic for each sensor, or set range_type to the type that holds them all"
        )
    if kind != "Range" and len(topics) != 1:
        yield f"a {kind} holds all the sensors; give one topic in range_topics"
    names = [*topics, profile.odometry_topic, profile.command_topic, *profile.hazard_topics]
    for name in names:
        if names.count(name) > 1:
            yield f"topic '{name}' is given twice; each has one job"
    applies = {
        **dict.fromkeys(SCAN_SETTINGS, kind == "LaserScan"),
        "sensor_insets": kind != "LaserScan",
        "range_scale": not profile.reads_intensities,
        "sensor_positions": kind != "LaserScan",
        "calibration": profile.reads_intensities,
        "sensor_indices": kind.endswith("MultiArray"),
        "sensor_frames": kind == "IrIntensityVector",
    }
    for name in applies:
        if not applies[name] and getattr(profile, name) != type(profile).model_fields[name].default:
            yield f"{name} has no meaning with range_type {kind}; remove it or change the type"
    if kind == "LaserScan" and not profile.sensor_width:
        yield "sectors of a LaserScan need a sensor_width; give the angle between their bearings"


def _intensity_conflicts(profile: ProfileFields) -> Iterator[str]:
    if len(profile.calibration) < 2:
        yield "raw intensities need a calibration of two or more [distance, raw value] rows"
    distances, raw = np.array(sorted(profile.calibration)).T
    if distances[0] < 0 or distances[-1] > 20 or raw.min() < 0 or raw.max() > MAX_READING:
        yield "each row of calibration is [distance of 0 to 20 metres, raw value of 0 or more]"
    steps = np.diff(raw)
    if not (np.diff(distances).all() and ((steps > 0).all() or (steps < 0).all())):
        yield "in calibration, raw values must only fall or only rise with distance; fix the rows"
    if distances[-1] < profile.sensor_reach + profile.insets.min() - 1e-9:
        yield f"calibration ends at {distances[-1]:g} m; add rows, or lower sensor_reach"
    name = "sensor_frames" if profile.range_type == "IrIntensityVector" else "sensor_indices"
    keys = getattr(profile, name)
    if (keys or name == "sensor_frames") and not len(keys) == len(
        set(keys)
    ) == profile.sensor_count:
        yield f"{name} needs a different entry for each of the {profile.sensor_count} sensors"
    if not all(0 <= index <= MAX_INDEX for index in profile.sensor_indices):
        yield f"sensor_indices must lie between 0 and {MAX_INDEX}"


def _length_conflicts(profile: ProfileFields) -> Iterator[str]:
    if profile.wheel_separation > profile.body_diameter:
        yield "wheel_separation exceeds body_diameter; the body is a circle round the whole robot"
    if not all(0 <= inset <= profile.body_diameter for inset in profile.sensor_insets):
        yield "sensor_insets must lie between 0 and body_diameter"
    if math.hypot(*profile.scan_position) > profile.radius:
        yield "scan_position lies outside the body; give metres, or a larger body_diameter"
    if profile.penalty_distance > profile.sensor_reach:
        yield "penalty_distance exceeds sensor_reach, so open space would be penalised; lower it"
    if profile.max_range < profile.sensor_reach + profile.insets.min() - 1e-9:
        yield "sensor_reach ends past sensor_max_range; lower it"
    if profile.blind_distance >= profile.penalty_distance:
        yield (
            f"the sensors measure nothing within {profile.blind_distance:g} m of the rim; "
            "set penalty_distance above that"
        )
