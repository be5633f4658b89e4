import re
from pathlib import Path

import pytest

from cbrl_ros.errors import UserError
from cbrl_ros.files import share_folder, shipped_names
from cbrl_ros.robot.profile import FOLDER, Profile, load_profile

SHIPPED = shipped_names(FOLDER, ".yaml")


@pytest.fixture
def written(tmp_path):
    def load(text, encoding="utf-8"):
        path = tmp_path / "my robot é.yaml"
        path.write_bytes(text.encode(encoding))
        return load_profile(path)

    return load


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_profile_is_the_same_after_being_stored(name):
    profile = load_profile(name)
    assert profile.name == name
    assert (
        Profile.model_validate_json(profile.model_dump_json()).model_dump() == profile.model_dump()
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_the_same_robot(written, encoding):
    text = (share_folder() / FOLDER / "thymio.yaml").read_text().replace("\n", "\r\n")
    assert written(text, encoding).changed(name="thymio") == load_profile("thymio")


def test_the_forms_that_people_type_are_understood(written):
    profile = written(
        "based_on: ros2_control\n"
        "range_noise: 1e-3\n"
        "control_rate: '10'\n"
        "range_topics: /base/scan\n"
        "range_type: sensor_msgs/msg/LaserScan\n"
        "command_type: geometry_msgs/TwistStamped\n"
        "nothing_seen: [.inf, NaN, 0]\n"
        "too_near: -.inf\n"
        "range_reliability: RELIABLE\n"
    )
    assert profile.name == "my robot é"
    assert (profile.range_noise, profile.control_rate) == (0.001, 10)
    assert (profile.range_topics, profile.range_type) == (("base/scan",), "LaserScan")
    assert (profile.command_type, profile.too_near) == ("twist_stamped", "-inf")
    assert profile.range_reliability == "reliable"
    assert profile.nothing_seen == ("inf", "nan", 0)


@pytest.mark.parametrize(
    ("base", "line", "message"),
    [
        ("kepera", "", "based_on must be one of"),
        ("khepera", "wheel_raduis: 0.02", "did you mean 'wheel_radius'"),
        ("khepera", "body_diameter: 130", "0.02 to 2 m"),
        ("khepera", "body_diameter: 0,13", "body_diameter is '0,13'"),
        ("khepera", "body_diameter:", "give a value"),
        ("khepera", "control_rate: true", "true or false"),
        ("khepera", "wheel_separation: 0.2", "exceeds body_diameter"),
        ("khepera", "sensor_bearings: 90, 45", "square brackets"),
        ("khepera", "sensor_bearings: []", "lists 0 sensors"),
        ("khepera", "sensor_bearings: [1.57, 0.78, 0]", "radians"),
        ("khepera", "sensor_bearings: [90, -90]", "no sensor looks ahead"),
        ("khepera", "sensor_bearings: [20, -20]", "one Range topic for each sensor"),
        ("khepera", f"sensor_bearings: {[0] * 1000}", "the limit is"),
        ("khepera", "odometry_topic: ir0", "given twice"),
        ("khepera", "command_topic: cmd vel", "a topic is made of"),
        ("khepera", "penalty_distance: 0.3", "open space would be penalised"),
        ("khepera", "sensor_min_range: 0.12", "measure nothing within 0.12 m"),
        ("khepera", "sensor_rate: 5", "set it to 5 or less"),
        ("khepera", "scan_yaw: 180", "no meaning with range_type Range"),
        ("khepera", "nothing_seen: -.inf", "means too near"),
        ("thymio", "invalid_readings: -1", "share a reading"),
        ("turtlebot3", "scan_position: [0.3, 0]", "outside the body"),
        ("turtlebot3", "sensor_width: 0", "need a sensor_width"),
        ("khepera4", "calibration: []", "two or more"),
        ("khepera4", "calibration: [[0, 9], [0.1, 1], [0.2, 5]]", "only fall or only rise"),
        ("khepera4", "calibration: [[900, 0.01], [60, 0.2]]", "[distance of 0 to 20"),
        ("khepera4", "calibration: [[0, 900], [0.1, 60]]", "ends at 0.1 m"),
        ("khepera4", "sensor_indices: [0, 1]", "a different entry for each"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_is_named_with_its_file(written, base, line, message):
    with pytest.raises(UserError, match=rf"my robot é\.yaml.*{re.escape(message)}"):
        written(f"based_on: {base}\n{line}\n")


def test_a_robot_drives_slower_than_it_can_where_its_sensors_see_little():
    assert load_profile("khepera").driving_speed == 0.3
    epuck = load_profile("epuck2")
    assert epuck.driving_speed < epuck.max_wheel_speed / 3


def test_the_blind_distance_is_that_of_the_sensor_nearest_the_rim():
    assert load_profile("khepera").blind_distance == 0
    assert load_profile("thymio").blind_distance == 0.0215
    assert load_profile("turtlebot3").blind_distance == pytest.approx(0.16 - (0.105 - 0.032))


def test_the_manual_names_every_setting_and_robot_and_its_examples_load(written):
    manual = (Path(__file__).parents[2] / "docs" / "robots.md").read_text()
    assert [name for name in [*Profile.model_fields, *SHIPPED] if f"`{name}`" not in manual] == []
    examples = re.findall(r"```yaml\n(.*?)```", manual, re.DOTALL)
    assert [written(example).sensor_count for example in examples] == [12, 5]
