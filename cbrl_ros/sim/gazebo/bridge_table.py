"""The bridge's YAML, in the form that ros_gz_bridge reads."""

from pathlib import Path

from ruamel.yaml import YAML

from cbrl_ros.files import share_folder, write_yaml
from cbrl_ros.robot.profile import Profile
from cbrl_ros.sim.gazebo.model import range_topics

SHIPPED_TABLE = share_folder() / "config" / "gazebo_bridge.yaml"


def read_bridge_table(path: Path) -> list[dict[str, str]]:
    rows: list[dict[str, str]] = YAML(typ="safe", pure=True).load(path)
    return rows


def write_bridge_table(path: Path, profile: Profile) -> None:
    """The shipped table, with as many range sensors as this robot has."""
    shipped = read_bridge_table(SHIPPED_TABLE)
    sensors = [row for row in shipped if row["gz_type_name"] == "gz.msgs.LaserScan"]
    rows = [row for row in shipped if row not in sensors]
    rows += [sensors[0] | {"topic_name": topic} for topic in range_topics(profile)]
    write_yaml(path, rows)
