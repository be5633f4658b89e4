import signal
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rehearsing import rehearsing

from cbrl_ros.robot.profile import load_profile
from cbrl_ros.robot.ranges import range_message_type, range_sources, stamp_seconds
from cbrl_ros.sim.driven_robot import DrivenRobot
from cbrl_ros.sim.sdf import load_world

ROBOTS = ["khepera", "khepera4", "epuck2", "thymio", "turtlebot3", "ros2_control"]
KHEPERA = load_profile("khepera")


def hear_ranges(graph, profile, index=0):
    from rclpy.qos import qos_profile_sensor_data

    from cbrl_ros.nodes.message_types import message_class

    kind = message_class(range_message_type(profile))
    return graph.collect(kind, profile.range_topics[index], qos_profile_sensor_data)


def test_without_a_timeout_the_wheels_keep_their_last_speed_and_with_one_they_stop():
    for name, distance in (("turtlebot3", 0.195), ("ros2_control", 0.05)):
        robot = DrivenRobot(load_world("corridor_large"), load_profile(name), 0)
        robot.command(np.array([0.1, 0.1]))
        robot.advance_to(2.0)
        assert robot.simulator.odometry[0] == pytest.approx([distance, 0, 0], abs=1e-6)


def test_ros2_control_drops_a_command_with_an_old_stamp():
    robot = DrivenRobot(load_world("corridor_large"), load_profile("ros2_control"), 0)
    robot.command(np.array([0.1, 0.1]), age=0.6)
    robot.advance_to(0.2)
    assert not robot.simulator.odometry.any()


@pytest.mark.ros
@pytest.mark.parametrize("name", ROBOTS)
@given(shares=st.lists(st.floats(0.45, 0.6) | st.just(1.0), min_size=12, max_size=12))
def test_ranges_put_into_a_drivers_messages_read_back_the_same(name, shares):
    from builtin_interfaces.msg import Time
    from rclpy.serialization import deserialize_message, serialize_message

    from cbrl_ros.nodes.simulation.driver_messages import DriverMessages

    profile = load_profile(name)
    sent = profile.sensor_reach * np.array([0.5, *shares])[: profile.sensor_count]
    read = np.empty_like(sent)
    messages = DriverMessages(profile).messages(sent, Time(sec=1))
    for source, message in zip(range_sources(profile), messages, strict=True):
        message = deserialize_message(serialize_message(message), type(message))
        read[source.sensors] = source.read(message)
    assert read == pytest.approx(sent, abs=1e-3)


@pytest.mark.ros
@pytest.mark.parametrize(("name", "mark"), [("khepera", np.inf), ("thymio", -1), ("epuck2", 0.06)])
def test_it_says_nothing_seen_as_its_driver_does(graph, name, mark):
    profile = load_profile(name)
    heard = hear_ranges(graph, profile, index=2)
    with rehearsing(graph, profile.changed(range_noise=0)) as robot:
        graph.until(lambda: heard)
    assert robot.robot.simulator.true_ranges()[0, 2] > profile.sensor_reach
    assert heard[0].range == pytest.approx(mark)


@pytest.mark.ros
def test_an_lds02_varies_its_scans_and_they_still_give_the_true_ranges(graph):
    profile = load_profile("turtlebot3").changed(nothing_seen=["nan", 0], range_noise=0)
    scans = hear_ranges(graph, profile)
    with rehearsing(graph, profile, scan_beams=0, clock_speed=10) as robot:
        graph.until(lambda: len({len(scan.ranges) for scan in scans}) > 2)
    true = np.minimum(robot.robot.simulator.true_ranges()[0], profile.sensor_reach)
    assert true.min() < profile.sensor_reach
    for scan in scans:
        assert range_sources(profile)[0].read(scan) == pytest.approx(true, abs=0.02)


@pytest.mark.ros
def test_its_messages_come_late_and_some_never(graph):
    from rosgraph_msgs.msg import Clock

    profile = KHEPERA.changed(range_reliability="reliable")
    clock = graph.collect(Clock, "clock")
    heard = hear_ranges(graph, profile)
    with rehearsing(graph, profile, clock_speed=20, delay=0.03, loss=0.5):
        graph.until(lambda: len(heard) > 20 and clock)
    steps = np.diff([stamp_seconds(message) for message in heard]) / profile.period
    assert steps == pytest.approx(steps.round(), abs=1e-4)
    assert steps.mean() > 1.3
    assert {tick.clock.nanosec % 100_000_000 for tick in clock} == {30_000_000}


@pytest.mark.ros
def test_its_sonars_fire_in_turn_and_its_stamps_may_count_from_boot(graph):
    from rclpy.qos import qos_profile_sensor_data
    from sensor_msgs.msg import Range

    profile = load_profile("khepera").changed(sensors_fire_in_turn=True)
    heard = [graph.collect(Range, topic, qos_profile_sensor_data) for topic in ("ir0", "ir2")]
    with rehearsing(graph, profile, stamps="boot", imperfect=True):
        graph.until(lambda: all(heard))
    first, third = (stamp_seconds(messages[0]) for messages in heard)
    assert 5 <= first < 3600
    assert (third - first) % 0.1 == pytest.approx(0.025, abs=1e-6)


@pytest.mark.ros
def test_a_staged_fault_begins_and_ends(graph):
    heard = hear_ranges(graph, KHEPERA)
    with rehearsing(graph, KHEPERA, fault="invalid", fault_at=0, fault_duration=1e6) as robot:
        graph.until(lambda: heard and np.isnan(heard[-1].range))
        robot.fault = "none"
        graph.until(lambda: not np.isnan(heard[-1].range))
        robot.fault = "stale"
        graph.until(lambda: len(heard) > 1 and heard[-1].header == heard[-2].header)


@pytest.mark.ros
def test_the_command_runs_until_it_is_interrupted(graph):
    arguments = ["rehearse", "corridor", "--namespace", graph.namespace]
    heard = hear_ranges(graph, KHEPERA)
    with subprocess.Popen(
        [sys.executable, "-m", "cbrl_ros", *arguments], stdout=subprocess.PIPE, text=True
    ) as robot:
        try:
            graph.until(lambda: heard)
        finally:
            robot.send_signal(signal.SIGINT)
        assert "made 0 contacts" in robot.stdout.read()
    assert robot.returncode == 0


@pytest.mark.ros
def test_it_will_not_share_its_topics_with_another_robot(graph, cbrl):
    from nav_msgs.msg import Odometry

    graph.node.create_publisher(Odometry, "odom", 1)
    status, printed = cbrl("rehearse", "corridor", "--namespace", graph.namespace)
    assert status == 2 and "Another robot publishes" in printed
