"""The pilot as Nav2's users meet it. Only tf2 and nav2_msgs, which pip lacks, may be absent."""

from types import SimpleNamespace

import numpy as np
import pytest

pytestmark = pytest.mark.ros


@pytest.fixture
def robot(graph, tmp_path):
    from nav_msgs.msg import Odometry
    from std_msgs.msg import String

    from cbrl_ros.nodes.agents.pilot import PilotNode
    from cbrl_ros.nodes.guard.node import GuardNode
    from cbrl_ros.nodes.simulation.simulator import BuiltinSimNode
    from cbrl_ros.robot.motion import pose_of

    shared = {"world": "arena", "start": "0.55,-0.55,180", "lockstep": True, "arm": True}
    shared |= {"learn_minutes": 0.0, "drive_minutes": 6000.0, "out": str(tmp_path)}
    shared |= {"task": "reach", "policy": "follower", "real_time_factor": 10.0}
    odometry, results = graph.collect(Odometry, "odom"), graph.collect(String, "goal_result")
    for node in (GuardNode, PilotNode, BuiltinSimNode):
        graph.add(node, **shared)

    def wait(steps=10):
        count = len(odometry) + steps
        graph.until(lambda: len(odometry) > count)

    def send(topic, message, qos=10):
        publisher = graph.node.create_publisher(type(message), topic, qos)
        graph.until(publisher.get_subscription_count)
        publisher.publish(message)

    def result():
        graph.until(lambda: results)
        return results.pop(0).data

    wait()
    return SimpleNamespace(
        wait=wait, send=send, result=result, poses=lambda: np.array([*map(pose_of, odometry)])
    )


def answer(graph, future):
    graph.until(future.done)
    return future.result()


def test_it_arrives_with_the_heading_and_tells_each_result(robot):
    from cbrl_ros.nodes.frames import stamped

    robot.send("goal_pose", stamped("nowhere", 0.2, 0))
    assert robot.result() == "refused"
    robot.send("goal_pose", stamped("odom", 0.15, 0, 2.0))
    assert robot.result() == "reached"
    assert robot.poses()[-1] == pytest.approx([0.15, 0, 2.0], abs=0.15)


def test_a_cancel_leaves_the_robot_standing(robot, graph):
    from nav_msgs.msg import Path
    from sensor_msgs.msg import PointCloud2
    from std_srvs.srv import Trigger

    from cbrl_ros.nodes.frames import stamped

    routes = graph.collect(Path, "actor/route")
    clouds = graph.collect(PointCloud2, "actor/obstacles")
    cancel = graph.node.create_client(Trigger, "actor/cancel")
    robot.send("goal_pose", stamped("odom", 5, 0))
    graph.until(lambda: routes and routes[-1].poses and clouds and clouds[-1].width)
    assert routes[-1].poses[-1].pose.position.x == 5
    graph.until(cancel.service_is_ready)
    assert answer(graph, cancel.call_async(Trigger.Request())).success
    assert robot.result() == "cancelled"
    robot.wait(20)
    assert not np.ptp(robot.poses()[-8:], axis=0).any()


def test_it_follows_a_path_out_and_back(robot):
    from nav_msgs.msg import Path

    from cbrl_ros.nodes.frames import stamped

    corners = [(0, 0), (1.1, 0), (1.1, -1.1), (0, -1.1), (0, 0)]
    robot.send("goal_path", Path(poses=[stamped("odom", *corner) for corner in corners]))
    assert robot.result() == "reached"
    assert np.abs(robot.poses()[:, :2] - [1.1, -1.1]).sum(axis=1).min() < 0.4


def test_the_route_goes_round_a_wall_that_only_the_map_shows(robot, graph):
    from nav_msgs.msg import MapMetaData, OccupancyGrid, Path
    from sensor_msgs.msg import PointCloud2

    from cbrl_ros.nodes.base import LATCHED_QOS
    from cbrl_ros.nodes.frames import stamped

    routes = graph.collect(Path, "actor/route")
    clouds = graph.collect(PointCloud2, "actor/obstacles")
    place = stamped("odom", 4, -3)
    info = MapMetaData(resolution=0.05, width=1, height=120, origin=place.pose)
    robot.send("map", OccupancyGrid(header=place.header, info=info, data=[100] * 120), LATCHED_QOS)
    graph.until(lambda: clouds and clouds[-1].width >= 120)
    robot.send("goal_pose", stamped("odom", 5, 0))
    graph.until(lambda: routes and routes[-1].poses)
    assert max(abs(each.pose.position.y) for each in routes[-1].poses) > 3


def test_a_goal_in_the_map_frame_is_found_through_tf(robot, graph):
    tf2_ros = pytest.importorskip("tf2_ros")
    from geometry_msgs.msg import TransformStamped

    from cbrl_ros.nodes.frames import stamped

    link = TransformStamped(child_frame_id="world")
    link.header.frame_id, link.transform.translation.x = "map", 10.0
    tf2_ros.StaticTransformBroadcaster(graph.node).sendTransform(link)
    for _ in range(50):
        robot.wait()
        robot.send("goal_pose", stamped("map", 10.3, -0.55, np.pi / 2))
        if (result := robot.result()) != "refused":
            break
    assert result == "reached"
    assert robot.poses()[-1] == pytest.approx([0.25, 0, -np.pi / 2], abs=0.2)


def test_the_action_gives_feedback_and_results_and_can_be_cancelled(robot, graph):
    action = pytest.importorskip("nav2_msgs.action").NavigateToPose
    from action_msgs.msg import GoalStatus
    from rclpy.action import ActionClient

    from cbrl_ros.nodes.frames import stamped

    client, feedback = ActionClient(graph.node, action, "navigate_to_pose"), []
    graph.until(client.server_is_ready)

    def send(*pose):
        return answer(
            graph, client.send_goal_async(action.Goal(pose=stamped(*pose)), feedback.append)
        )

    assert not send("nowhere", 0, 0).accepted
    first = send("odom", 5, 0)
    graph.until(lambda: feedback)
    assert feedback[0].feedback.distance_remaining > 3
    second = send("odom", 0, 5)
    assert answer(graph, first.get_result_async()).status == GoalStatus.STATUS_ABORTED
    answer(graph, second.cancel_goal_async())
    assert answer(graph, second.get_result_async()).status == GoalStatus.STATUS_CANCELED
    assert (
        answer(graph, send("odom", 0, 0).get_result_async()).status == GoalStatus.STATUS_SUCCEEDED
    )
