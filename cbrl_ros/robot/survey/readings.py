"""What raw readings show without any motion: their unit, and their marks for nothing seen."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from cbrl_ros.robot.profile import Profile
from cbrl_ros.robot.raw_readings import LONGEST_USUAL, declared_limits, raw_values
from cbrl_ros.robot.survey.finding import Finding, with_room_to_stop

UNITS = {1.0: "metres", 0.0254: "inches", 0.01: "centimetres", 0.001: "millimetres"}
SCALE_TOLERANCE = 1.45  # a factor; working sensors and wheels together are off by up to 1.15
FEWEST_VALUES = 3  # a driver's mark for nothing seen is one value
MANY_VALUES = 150
MOST_NAN = 0.1


def likely_scale(messages: Sequence[Any], profile: Profile) -> float:
    """Metres for each unit, as far as the size of the readings tells."""
    readings = np.concatenate([raw_values(message) for message in messages])
    values = np.unique(readings[np.isfinite(readings) & (readings > 0)])
    longest = LONGEST_USUAL[profile.range_type]
    if len(values) < FEWEST_VALUES or np.ptp(values) < 0.05 * values[0]:
        return profile.range_scale
    declared = declared_limits(messages[-1])[1]
    plausible = np.clip(1.2 * declared, longest / 2, longest)
    # Centimetres may have been a guess at rest, which a look all round can overturn.
    share = 50 if profile.range_scale != 1 and len(values) > MANY_VALUES else 25
    if np.percentile(values, share) * profile.range_scale < plausible:
        return profile.range_scale
    top = declared if longest < declared < math.inf else values[-1]
    return 0.001 if top > 70 * longest or 3000 < top < math.inf else 0.01


def unit_findings(messages: Sequence[Any], profile: Profile) -> Iterator[Finding]:
    last = messages[-1]
    if hasattr(last, "ranges") and abs(last.angle_increment) * len(last.ranges) > 3 * math.tau:
        yield Finding("The scan's angles are in degrees: give radians in the driver", {})
    yield from scale_finding(likely_scale(messages, profile), profile)


def scale_finding(scale: float, profile: Profile) -> Iterator[Finding]:
    """`scale` is a measured number of metres for each unit."""
    if abs(math.log(scale / profile.range_scale)) < math.log(SCALE_TOLERANCE):
        return
    unit = min(UNITS, key=lambda unit: abs(math.log(scale / unit)))
    if abs(math.log(scale / unit)) < math.log(SCALE_TOLERANCE):
        yield Finding(f"The unit of the ranges is {UNITS[unit]}", {"range_scale": unit})
    else:
        cause = (
            f"The ranges change {profile.range_scale / scale:.2g} times as much as the odometry "
            "says. If the wheels' radius is right in the driver, their unit is wrong"
        )
        yield Finding(cause, {"range_scale": float(f"{min(max(scale, 1e-4), 100):.2g}")})


def mark_finding(messages: Sequence[Any], profile: Profile) -> Iterator[Finding]:
    """Zero, a negative number or NaN where REP 117 has +inf."""
    readings = np.concatenate([raw_values(message) for message in messages])
    is_scan = profile.range_type == "LaserScan"
    if is_scan and not (readings > 0).any():
        return  # a covered scanner
    marks: list[Any] = np.unique(readings[np.isfinite(readings) & (readings < 0)])[:2].tolist()
    marks += [0.0] * bool((readings == 0).any() and (is_scan or declared_limits(messages[-1])[0]))
    marks += ["nan"] * bool(is_scan and np.isnan(readings).mean() > MOST_NAN)
    known = (*profile.nothing_seen, *profile.invalid_readings)
    if not (new := [mark for mark in marks if mark not in known]):
        return
    changes: dict[str, Any] = {"nothing_seen": [*new, *profile.nothing_seen]}
    low = declared_limits(messages[-1], profile.range_scale)[0]
    if 0.0 in new and low > profile.sensor_min_range + 1e-6:
        # Zero no longer stops the robot, so it must keep out of the minimum range.
        changes = with_room_to_stop(profile, changes | {"sensor_min_range": round(low, 4)})
    spelt = " and ".join(mark if mark == "nan" else f"{mark:g}" for mark in new)
    unless = "" if is_scan else " (unless something touches it now)"
    yield Finding(f"The driver reports {spelt} where it has no echo{unless}", changes)


def quaternion_problem(odometry: Sequence[Any]) -> str:
    """One that is merely too long still gives its heading."""
    parts = (message.pose.pose.orientation for message in odometry)
    quaternions = np.array([(q.x, q.y, q.z, q.w) for q in parts]).reshape(-1, 4)
    sizes = np.linalg.norm(quaternions, axis=1)
    lacks_w = (quaternions[:, 3] == 0) & (np.abs(sizes - 1) > 1e-3)
    if not (lacks_w.any() or (len(sizes) and np.ptp(sizes) > 0.01 * sizes.max())):
        return ""
    shown = ", ".join(f"{part:.2g}" for part in quaternions[np.abs(sizes - 1).argmax()])
    return (
        f"its orientation ({shown}) is no unit quaternion, so it gives no heading: in the driver, "
        "set z = sin(yaw / 2) and w = cos(yaw / 2)"
    )
