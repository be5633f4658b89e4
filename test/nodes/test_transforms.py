from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from transforms3d.affines import compose
from transforms3d.quaternions import quat2mat

from cbrl_ros.files import share_folder
from cbrl_ros.robot.profile import load_profile
from cbrl_ros.systems.rviz_layout import robot_layout

POSES = st.tuples(*[st.floats(-9, 9)] * 3).map(np.array)


def matrix(message):
    shift, q = message.transform.translation, message.transform.rotation
    return compose([shift.x, shift.y, shift.z], quat2mat([q.w, q.x, q.y, q.z]), [1, 1, 1])


@pytest.mark.ros
@given(POSES, POSES)
def test_the_frames_put_the_robot_at_its_true_pose_whatever_its_odometry_says(odometry, pose):
    from cbrl_ros.nodes.base import time_message
    from cbrl_ros.nodes.simulation.transforms import body_transforms

    drift, body = map(matrix, body_transforms(odometry, pose, time_message(1)))
    np.testing.assert_allclose(body[:2, 3], odometry[:2])
    ahead = pose[:2] + np.array([np.cos(pose[2]), np.sin(pose[2])])
    np.testing.assert_allclose((drift @ body @ [1, 0, 0, 1])[:2], ahead, atol=1e-9)


@pytest.mark.ros
@pytest.mark.parametrize("name", ["khepera", "epuck2", "thymio"])
def test_a_cone_ends_where_the_obstacle_is(name):
    from cbrl_ros.nodes.base import time_message
    from cbrl_ros.nodes.simulation.driver_messages import DriverMessages
    from cbrl_ros.nodes.simulation.transforms import sensor_transforms

    profile = load_profile(name)
    gap = profile.sensor_reach / 2
    ranges = DriverMessages(profile).messages(np.full(profile.sensor_count, gap), time_message(1))
    frames = {each.child_frame_id: matrix(each) for each in sensor_transforms(profile)}
    ends = [complex(*(frames[m.header.frame_id] @ [m.range, 0, 0, 1])[:2]) for m in ranges]
    expected = (profile.radius + gap) * np.exp(1j * profile.bearings)
    np.testing.assert_allclose(ends, expected, atol=1e-6)


@pytest.mark.ros
def test_the_description_keeps_any_name_as_text():
    from cbrl_ros.nodes.simulation.transforms import robot_description

    profile = load_profile("khepera").changed(name='Zoë\'s <"bot"> & co')
    robot = ElementTree.fromstring(robot_description(profile))
    assert robot.get("name") == profile.name
    assert float(robot.find("link/visual/geometry/cylinder").get("radius")) == profile.radius
    box = ElementTree.fromstring(robot_description(load_profile("jackal"))).find(".//box")
    assert list(map(float, box.get("size").split()[:2])) == pytest.approx([0.508, 0.43])


@pytest.mark.parametrize(
    ("name", "kinds"), [("khepera", ["Range"] * 8), ("turtlebot3", ["LaserScan"]), ("khepera4", [])]
)
def test_rviz_gets_a_display_for_the_model_and_for_each_sensor_that_it_can_draw(name, kinds):
    layout = robot_layout(share_folder() / "config/drive.rviz", load_profile(name))
    shown = [each["Class"].split("/")[1] for each in layout["Visualization Manager"]["Displays"]]
    assert shown[shown.index("RobotModel") + 1 :] == kinds
