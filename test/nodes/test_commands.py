import numpy as np
import pytest

from cbrl_ros.robot.motion import wheels_of
from cbrl_ros.robot.profile import load_profile

pytestmark = pytest.mark.ros

TURTLEBOT = load_profile("turtlebot3")
WHEELS = np.array([0.05, 0.125], dtype=np.float32)


@pytest.fixture
def listen(graph):
    """Adds a node that takes one kind of command. Gives the node and what it receives."""
    from rclpy.node import Node

    from cbrl_ros.nodes.commands import COMMAND_CLASSES

    def add(kind, name="driver"):
        node, received = Node(name, **graph.options), []
        node.create_subscription(COMMAND_CLASSES[kind], "cmd_vel", received.append, 10)
        graph.executor.add_node(node)
        return node, received

    return add


def publisher(graph, profile=TURTLEBOT):
    from cbrl_ros.nodes.commands import CommandPublisher

    return CommandPublisher(graph.node, profile)


def deliver(graph, commands, received):
    graph.until(lambda: commands.publish(WHEELS) and received)
    assert wheels_of(received[0], TURTLEBOT) == pytest.approx(WHEELS)
    assert commands.problem() == ""


@pytest.mark.parametrize("kind", ["twist", "twist_stamped"])
def test_the_kind_of_twist_that_the_robot_listens_for_is_found(graph, listen, kind):
    commands = publisher(graph)
    assert commands.publish(WHEELS) is None
    assert "Nothing takes commands" in commands.problem()
    deliver(graph, commands, listen(kind)[1])


def test_a_stamped_command_carries_the_present_time(graph, listen):
    _, received = listen("twist_stamped")
    before = graph.node.get_clock().now().to_msg().sec
    deliver(graph, publisher(graph), received)
    assert before <= received[0].header.stamp.sec <= graph.node.get_clock().now().to_msg().sec


def test_wheel_speeds_go_out_in_radians_a_second(graph, listen):
    _, received = listen("wheel_speeds")
    deliver(graph, publisher(graph, TURTLEBOT.changed(command_type="wheel_speeds")), received)
    assert received[0].data == pytest.approx(WHEELS / 0.033)


def test_a_recorder_is_not_taken_for_the_robot(graph, listen):
    _, received = listen("twist", "recorder")
    commands = publisher(graph, TURTLEBOT.changed(command_type="twist"))
    graph.until(lambda: commands.publish(WHEELS) and received)
    assert "Nothing takes commands" in commands.problem()
