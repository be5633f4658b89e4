import subprocess
import sys
import time
from types import SimpleNamespace as Message

import numpy as np
import pytest
from rehearsing import rehearsing

from cbrl_ros.robot.profile import load_profile
from cbrl_ros.robot.ranges import range_sources
from cbrl_ros.tools import diagnosis
from cbrl_ros.tools.diagnosis import Endpoint, Heard
from cbrl_ros.tools.draft import SIZES

KHEPERA = load_profile("khepera")
RANGE = "sensor_msgs/msg/Range"


def heard(period=0.1, age=0.01, kind=RANGE, publishers=1, count=10, **fields):
    stamps = 100 + period * np.arange(count)
    fields = {"range": 0.2, "min_range": 0.005, "max_range": 0.25} | fields
    messages = [Message(header=Message(stamp=Message(sec=s, nanosec=0)), **fields) for s in stamps]
    endpoints = [Endpoint("driver", kind, "reliable")] * publishers
    return Heard("/ir0", RANGE, endpoints, messages, list(stamps + age))


def problems(topic):
    found = list(diagnosis.stream_problems(topic, KHEPERA))
    if topic.messages:
        found += diagnosis.range_problems(topic, range_sources(KHEPERA)[0], KHEPERA)
    return found


@pytest.mark.parametrize(
    ("difference", "fix"),
    [
        ({"kind": "sensor_msgs/msg/LaserScan"}, "set range_type"),
        ({"publishers": 2}, "its own namespace"),
        ({"count": 0}, "nothing arrives"),
        ({"period": 0.2}, "comes at 5.0 Hz, not 10"),
        ({"age": 3}, "3.0 s old: synchronise"),
        ({"age": -2}, "2.0 s ahead"),
        ({"range": -1.0}, "if -1 means that nothing is in range, add it to nothing_seen"),
        ({"range": 0.0}, "reads a contact at 90°"),
        ({"min_range": 0.06}, "set sensor_min_range"),
        ({"max_range": 0.1}, "lower sensor_reach"),
    ],
)
def test_each_problem_comes_with_its_fix(difference, fix):
    assert problems(heard()) == []
    (problem,) = problems(heard(**difference))
    assert fix in problem


def test_a_repeated_stamp_is_a_problem():
    assert "repeats one stamp" in problems(heard(period=0))[-1]


@pytest.mark.parametrize("age", [0.3, -0.5, 1e9])
def test_stamps_that_a_deployment_drives_by_are_no_problem(age):
    assert problems(heard(age=age)) == []


@pytest.mark.parametrize(
    ("graph_topics", "fix"),
    [
        ({"/fleet/a/ir0": [RANGE]}, "give --namespace fleet/a"),
        ({"/front": [RANGE]}, "Of type Range there are /front"),
        ({"/battery": ["other"]}, "start its driver"),
        ({}, "ROS_DOMAIN_ID"),
    ],
)
def test_an_absent_topic_is_looked_for_elsewhere(graph_topics, fix):
    assert fix in diagnosis.absence(heard(), "ir0", "range_topics", graph_topics)


@pytest.fixture
def check_saying(graph, cbrl):
    def check(expected, robot, *arguments):
        arguments = ["--robot", robot, "--namespace", graph.namespace, "--listen", 0.5, *arguments]
        status, printed = cbrl("check", *arguments)
        assert expected in printed
        return status, printed

    return check


@pytest.mark.ros
@pytest.mark.parametrize(
    ("name", "row"),
    [
        ("khepera", "ir7 Range best effort"),
        ("khepera4", "ir_sensors Float32MultiArray reliable"),
        ("epuck2", "ps7 Range reliable"),
        ("thymio", "proximity/rear_right Range reliable"),
        ("turtlebot3", "scan LaserScan best effort"),
        ("ros2_control", "diff_drive_controller/cmd_vel TwistStamped"),
    ],
)
def test_a_working_robot_passes_and_is_sent_nothing(graph, check_saying, name, row):
    with rehearsing(graph, load_profile(name), loss=0) as robot:
        status, printed = check_saying("matches the profile", name)
    assert status == 0
    assert row in " ".join(printed.split())
    assert not robot.commands


@pytest.mark.ros
def test_a_computer_that_stalls_while_it_listens_blames_no_robot(graph, check_saying, monkeypatch):
    from cbrl_ros.tools.check_node import CheckNode

    def spin(node, seconds, until=bool, spin=CheckNode.spin):
        time.sleep(2 * (seconds == 0.5))
        spin(node, seconds, until)

    monkeypatch.setattr(CheckNode, "spin", spin)
    with rehearsing(graph, load_profile("turtlebot3"), loss=0):
        check_saying("matches the profile", "turtlebot3")


@pytest.mark.ros
def test_a_robot_that_wants_the_other_twist_is_named_and_not_nudged(graph, check_saying):
    with rehearsing(graph, KHEPERA.changed(command_type="twist_stamped")) as robot:
        fix = "set command_type in the profile to twist_stamped"
        status, printed = check_saying(fix, "khepera", "--nudge", "--wait", 5)
    assert status == 1 and "not nudged" in printed
    assert not robot.commands


@pytest.mark.ros
def test_a_nudge_finds_a_scanner_that_is_mounted_backward(graph, check_saying):
    backward = load_profile("turtlebot3").changed(scan_yaw=180)
    with rehearsing(graph, backward, loss=0) as robot:
        status, printed = check_saying("scan_yaw: 180", "turtlebot3", "--nudge")
        graph.until(lambda: not robot.commands[-1].wheels.any())
    assert status == 1 and printed.count("Problem:") == 1
    assert not robot.trace().touching.any()


@pytest.mark.ros
def test_a_nudge_stops_short_of_a_wall(graph, check_saying):
    with rehearsing(graph, KHEPERA, loss=0) as robot:
        robot.robot.simulator.pose = np.array([[2 - KHEPERA.radius - 0.04, 0, 0]])
        check_saying("an obstacle is in the way", "khepera", "--nudge")
    assert not robot.trace().touching.any()


@pytest.mark.ros
def test_a_signal_during_a_nudge_leaves_the_wheels_still(graph):
    with rehearsing(graph, KHEPERA, loss=0) as robot:
        arguments = ["check", "--namespace", graph.namespace, "--nudge", "--wait", "100"]
        check = subprocess.Popen([sys.executable, "-m", "cbrl_ros", *arguments])
        graph.until(lambda: robot.robot.wheels.any())
        check.terminate()
        assert check.wait() == 130
        graph.until(lambda: not robot.robot.wheels.any())


@pytest.mark.ros
@pytest.mark.parametrize(("cut", "cause"), [(4, "on Humble or older"), (12, "another definition")])
def test_ranges_of_another_distribution_are_not_blamed_on_a_firewall(graph, cut, cause):
    from rclpy.serialization import serialize_message
    from sensor_msgs.msg import Range

    if not hasattr(Range(), "variance"):
        pytest.skip("Humble reads the Range messages of every distribution")
    message = Range(range=0.1, max_range=0.2)
    message.header.frame_id = "ir0"
    publisher = graph.node.create_publisher(Range, "ir0", 5)
    graph.node.create_timer(0.1, lambda: publisher.publish(serialize_message(message)[:-cut]))
    [line] = problems_of(graph, "khepera", "/ir0")
    assert cause in line and "firewall" not in line


@pytest.mark.ros
@pytest.mark.parametrize("nodes", [1, 2])
def test_one_node_may_publish_a_topic_twice_but_two_of_one_name_may_not(graph, nodes):
    import rclpy
    from nav_msgs.msg import Odometry

    bridges = [rclpy.create_node("bridge", **graph.options) for _ in range(nodes)]
    publishers = [node.create_publisher(Odometry, "odom", 5) for node in (bridges[0], bridges[-1])]
    for bridge in bridges:
        graph.executor.add_node(bridge)
    graph.node.create_timer(0.04, lambda: [each.publish(Odometry()) for each in publishers])
    found = "".join(problems_of(graph, "khepera4", "/odom"))
    assert "not there" not in found
    assert ("published by bridge and bridge" in found) == (nodes == 2)


def test_a_message_that_is_sent_twice_does_not_double_the_rate():
    topic = heard()
    topic.messages *= 2
    assert topic.rate == pytest.approx(10)


def problems_of(graph, robot, topic):
    """What a check finds on one topic, while this process goes on publishing."""
    options = ["--robot", robot, "--namespace", graph.namespace, "--wait", "5", "--listen", "0.5"]
    command = [sys.executable, "-m", "cbrl_ros", "check", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as check:
        graph.until(lambda: check.poll() is not None)
        problems = [line for line in check.stdout if line.startswith("Problem:")]
    assert problems, "the robot is not whole, so the check must find something"
    return [line for line in problems if f"{topic}:" in line.partition(" not there")[0]]


@pytest.mark.ros
def test_init_sends_a_robot_nothing_unless_it_may_be_nudged(graph, cbrl, tmp_path):
    burger = load_profile("turtlebot3")
    sizes = [f"--{key.replace('_', '-')}={getattr(burger, key)}" for key in SIZES]

    def init(name, *more):
        place = ["--namespace", graph.namespace]
        status, printed = cbrl("init", tmp_path / name, *place, *sizes, *more)
        assert status == 0, printed
        return load_profile(tmp_path / name)

    with rehearsing(graph, burger.changed(scan_yaw=180), loss=0) as robot:
        assert init("still.yaml", "--footprint", "[.1,.1],[.1,-.1],[-.1,0]").footprint[2] == (
            -0.1,
            0,
        )
        assert not robot.commands
        assert abs(init("nudged.yaml", "--nudge").scan_yaw) > 170
    assert not robot.trace().touching.any()
