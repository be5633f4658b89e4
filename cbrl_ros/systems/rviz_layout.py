"""Adds a simulated robot's model and range sensors to a layout of RViz."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from cbrl_ros.files import read_yaml, write_yaml
from cbrl_ros.nodes.message_types import has_tf
from cbrl_ros.robot.profile import Profile
from cbrl_ros.systems.system import Process


def showing_robot(process: Process, profile: Profile, folder: Path) -> Process:
    """RViz gets a copy of its layout in `folder`. Any other process stays as it is."""
    if process.label != "rviz" or not has_tf():
        return process
    program, option, shipped, *rest = process.command
    layout = folder / Path(shipped).name
    write_yaml(layout, robot_layout(Path(shipped), profile))
    return replace(process, command=[program, option, str(layout), *rest])


def robot_layout(shipped: Path, profile: Profile) -> dict[str, Any]:
    layout = read_yaml(shipped)
    model = _display("RobotModel", "Model", "Description Topic", "robot_description")
    model["Description Topic"]["Durability Policy"] = "Transient Local"
    topics = () if profile.reads_intensities else profile.range_topics
    sensors = [_display(profile.range_type, topic, "Topic", topic) for topic in topics]
    layout["Visualization Manager"]["Displays"] += [model, *sensors]
    return layout


def _display(kind: str, name: str, key: str, topic: str) -> dict[str, Any]:
    source = {"Value": topic, "Reliability Policy": "Reliable"}
    return {"Class": f"rviz_default_plugins/{kind}", "Name": name, "Enabled": True, key: source}
