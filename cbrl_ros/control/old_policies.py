"""Policy files of releases up to 0.3.0, brought to the present format."""

import re
from typing import Any

from cbrl_ros.files import shipped_names
from cbrl_ros.robot.profile import FOLDER, load_profile
from cbrl_ros.settings import without_retired

Parts = tuple[dict[str, Any], dict[str, Any]]


def migrated(header: dict[str, Any], arrays: dict[str, Any]) -> Parts:
    """They hold no tuning, and so drive by the present one."""
    migrate = {"cbrl_ros policy": _esn, "cbrl_ros TD3 policy": _td3}[header["format"]]
    new, arrays = migrate(header, arrays)
    return new | {"settings": without_retired(header["settings"]), "tuning": {}}, arrays


def _esn(header: dict[str, Any], arrays: dict[str, Any]) -> Parts:
    bearings = header["sensor_bearings"]
    task = {"name": "avoid", "observation_size": len(bearings) + 3, "action_size": 2}
    robot = _robot(header["robot"], bearings, header["sensor_reach"])
    return {"kind": "esn", "task": task, "robot": robot}, arrays


def _td3(header: dict[str, Any], arrays: dict[str, Any]) -> Parts:
    old, robot = header["task"], {}
    task = {
        "name": old.get("env", "reach"),
        "observation_size": arrays["scaling.centre"].size,
        "action_size": arrays["scaling.lowest_action"].size,
    }
    if "sensors" in old:
        *bearings, reach = re.findall(r"\d[\d.]*", old["sensors"])
        robot = _robot(old["robot"], bearings, reach)
        task |= {"turn_share": 0.5, "goal_scale": 1.5}
    return {"kind": "td3", "task": task, "robot": robot}, arrays


def _robot(name: str, bearings: list[Any], reach: Any) -> dict[str, Any]:
    """They name the robot, so its body is known only if it is a shipped one."""
    robot = {"name": name, "sensor_bearings": [*map(float, bearings)], "sensor_reach": float(reach)}
    if name in shipped_names(FOLDER, ".yaml"):
        robot["profile"] = load_profile(name).model_dump(mode="json", exclude_defaults=True)
    return robot
