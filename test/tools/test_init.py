"""cbrl init: from a simulated robot with no DDS, and from a bag."""

import math
from types import SimpleNamespace as Message

import numpy as np
import pytest
from surveyed import SONAR, SimulatedLink, robot_named

from cbrl_ros.bags.catalogue import Topic
from cbrl_ros.errors import UserError
from cbrl_ros.robot.profile import load_profile
from cbrl_ros.robot.survey.frames import FrameTree
from cbrl_ros.tools.draft import SIZES, Draft

BURGER = robot_named("turtlebot3")
URDF = """<robot name="r">
  <link name="base_link"><collision><origin xyz="0.05 0 0"/>
    <geometry><box size="0.2 0.12 0.05"/></geometry></collision></link>
  <link name="left"><visual><origin rpy="1.5708 0 0"/>
    <geometry><cylinder radius="0.03" length="0.02"/></geometry></visual></link>
  <link name="right"><visual><origin rpy="1.5708 0 0"/>
    <geometry><cylinder radius="0.03" length="0.02"/></geometry></visual></link>
  <joint name="a"><parent link="base_link"/><child link="left"/><origin xyz=".01 .07 0"/></joint>
  <joint name="b"><parent link="base_link"/><child link="right"/><origin xyz=".01 -.07 0"/></joint>
  <joint name="c"><parent link="base_link"/><child link="mast"/><origin rpy="0 0 1"/></joint>
  <joint name="d"><parent link="mast"/><child link="laser"/><origin xyz="0.1 0 0"/></joint>
</robot>"""


def written(link, tmp_path):
    path = tmp_path / "robot.yaml"
    path.write_text(link.init(recognise=False).text())
    assert link.time < 52 and not link.touched
    return load_profile(path)


def degrees_apart(first, second):
    return np.abs(np.angle(np.exp(1j * (first - second)), deg=True)).max()


@pytest.mark.parametrize("name", ["khepera", "epuck2", "thymio"])
def test_bearings_are_found_by_moving(name, tmp_path):
    truth = robot_named(name)
    found = written(SimulatedLink(truth), tmp_path)
    assert degrees_apart(found.bearings, truth.bearings) < 8
    assert found.sensor_reach == pytest.approx(truth.sensor_reach, rel=0.05)
    assert found.insets == pytest.approx(truth.insets, abs=0.01)


def test_raw_sensors_are_calibrated_and_those_that_see_the_floor_left_out(tmp_path):
    truth = robot_named("khepera4")
    found = written(SimulatedLink(truth, quirk=lambda raw: np.r_[raw, [800.0] * 4]), tmp_path)
    assert found.sensor_indices == tuple(range(8))
    assert degrees_apart(found.bearings, truth.bearings) < 8
    distances, raw = np.array(found.calibration).T
    true = np.interp(raw, *np.array(truth.calibration)[::-1, ::-1].T)
    assert distances == pytest.approx(true, abs=0.02)


def test_raw_sensors_are_not_calibrated_at_a_corner_but_at_the_next_wall():
    link = SimulatedLink(robot_named("khepera4"), 1000)
    assert link.init().profile().calibration[-1][0] == pytest.approx(0.2, abs=0.03)
    assert not link.touched


def test_a_scanner_with_four_quirks_at_once(tmp_path):
    def quirk(readings):
        readings[[74, 75, 254, 255]] = 0.17
        return 100 * readings

    truth = BURGER.changed(scan_yaw=-90, scan_upside_down=True, dead_band=0.05)
    found = written(SimulatedLink(truth, quirk=quirk), tmp_path)
    assert (found.scan_yaw, found.scan_upside_down, found.range_scale) == (-90, True, 0.01)
    assert (found.scan_ignore_within, found.nothing_seen[0]) == (0.19, 0)
    assert found.dead_band == pytest.approx(0.05, abs=0.006)
    assert SimulatedLink(truth, quirk=quirk).check(found)[0] == []


def test_a_scanner_that_had_an_echo_in_every_beam_may_still_report_zero_for_none(tmp_path):
    link = SimulatedLink(BURGER, quirk=lambda r: np.where(r, r, 3.4))
    assert 0 in written(link, tmp_path).nothing_seen


def test_sonars_in_millimetres_that_seem_to_be_centimetres_at_rest(tmp_path):
    link = SimulatedLink(SONAR, quirk=lambda r: 1000 * r)
    link.put_near_wall()
    assert written(link, tmp_path).range_scale == 0.001


def test_sonars_in_centimetres_in_another_order_that_report_zero_for_nothing(tmp_path):
    link = SimulatedLink(SONAR, quirk=lambda r: 100 * np.where(r > 0.8, 0, r)[::-1])
    found = written(link, tmp_path)
    assert degrees_apart(found.bearings, -SONAR.bearings) < 8
    assert (found.range_scale, found.nothing_seen[0]) == (0.01, 0)


def test_a_description_gives_sizes_and_poses_from_the_axle():
    frames = FrameTree()
    frames.add_description(Message(data=URDF))
    assert frames.sizes() == pytest.approx(
        {"wheel_radius": 0.03, "wheel_separation": 0.14, "body_diameter": 0.305}
    )
    assert frames.sensor_pose("robot/laser")[:2, 3] == pytest.approx(
        [0.1 * math.cos(1) - 0.01, 0.1 * math.sin(1)]
    )
    assert frames.sensor_pose("camera") is None


@pytest.mark.parametrize(
    "text", ["", "<robot><joint/></robot>", URDF.replace('box size="0.2 0.12 0.05"', "mesh")]
)
def test_a_broken_description_or_a_mesh_gives_no_body(text):
    frames = FrameTree()
    frames.add_description(Message(data=text))
    assert "body_diameter" not in frames.sizes()


def test_topics_are_relative_to_the_robots_namespace_and_two_robots_are_refused():
    kinds = {
        "us/left": "sensor_msgs/msg/Range",
        "cliff": "sensor_msgs/msg/Range",
        "odom": "nav_msgs/msg/Odometry",
        "cmd_vel": "geometry_msgs/msg/TwistStamped",
        "bumper": "std_msgs/msg/Bool",
    }
    topics = [
        Topic(f"/{r}/{name}", kind, "cdr", "", 1) for r in "ab" for name, kind in kinds.items()
    ]
    draft = Draft({}, ask=None)
    with pytest.raises(UserError, match="--namespace"):
        draft.choose_topics(topics, "")
    assert draft.choose_topics(topics, "b")[0] == "/b"
    assert (draft.values["range_topics"], draft.values["bumper_topics"]) == (
        ["us/left"],
        ["bumper"],
    )
    assert draft.values["command_type"] == "twist_stamped"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--body-diameter", "21"], "--body-diameter is '21'"),
        (["--sensor-bearings", "left,right"], "--sensor-bearings"),
        (["--bag", "any", "--nudge"], "cannot be nudged"),
    ],
)
def test_a_mistake_is_named_before_anything_starts(cbrl, tmp_path, arguments, cause):
    status, printed = cbrl("init", tmp_path / "robot.yaml", *arguments)
    assert status == 2 and cause in printed and not list(tmp_path.iterdir())


def test_a_file_is_never_overwritten(cbrl, tmp_path):
    (path := tmp_path / "robot.yaml").write_text("mine")
    assert "exists already" in cbrl("init", path)[1]
    assert path.read_text() == "mine"


def test_a_public_bag_gives_all_but_the_top_speed(cbrl, tmp_path, shared, monkeypatch):
    command = ["init", tmp_path / "robot.yaml", "--bag", shared / "bags" / "turtlebot3_walker"]
    status, printed = cbrl(*command)
    assert status == 2 and "give --max-wheel-speed." in printed
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    answers = iter(["fast", "0.26"])
    monkeypatch.setattr("click.prompt", lambda _: next(answers))
    assert cbrl(*command)[0] == 0
    found = load_profile(command[1])
    assert (found.max_wheel_speed, found.wheel_radius, found.scan_yaw) == (0.26, 0.033, 0)
    assert found.scan_position == (-0.064, 0)


def test_tf_gives_the_poses_of_single_sensors():
    link, frames = SimulatedLink(SONAR), FrameTree()
    for heard, bearing in zip(link.sensors, SONAR.bearings, strict=True):
        heard.messages[-1].header.frame_id = heard.topic
        turn = Message(x=0, y=0, z=math.sin(bearing / 2), w=math.cos(bearing / 2))
        shift = Message(x=0.07 * math.cos(bearing), y=0.07 * math.sin(bearing), z=0)
        transform = Message(translation=shift, rotation=turn)
        link_of = {"header": Message(frame_id="base_link"), "child_frame_id": heard.topic}
        frames.add_transforms(Message(transforms=[Message(transform=transform, **link_of)]))
    given = SONAR.model_dump(include={*SIZES, "range_topics", "range_type"})
    draft = Draft(given, ask=None)
    draft.take_sizes(frames)
    draft.take_messages(link.sensors, link.odometry, frames)
    assert draft.profile().sensor_bearings == SONAR.sensor_bearings
    assert draft.profile().insets == pytest.approx(0.02, abs=0.001)
    assert "# from tf" in draft.text()
