import math

import numpy as np
import pytest

from cbrl_ros.control.topics import GuardStep, Mode
from cbrl_ros.robot.motion import wheels_of
from cbrl_ros.robot.ranges import stamp_seconds

pytestmark = pytest.mark.ros

DEADLINE_S = 0.3
WATCH_S = 0.03  # the guard looks this often, so a fault must show that much sooner


@pytest.fixture
def bench(guard_bench):
    bench = guard_bench()
    bench.drive()
    return bench


def live_until_the_deadline(bench):
    bench.step()
    bench.step()
    bench.wait(DEADLINE_S - WATCH_S - 2 * bench.profile.period)


def test_the_robot_stands_still_until_it_is_armed(guard_bench, graph):
    bench = guard_bench(arm=False)
    assert bench.stays_still()
    assert graph.call("guard/arm").success
    bench.drive()
    assert graph.call("guard/disarm").success
    bench.until_held("disarmed")
    assert bench.stays_still()


@pytest.mark.parametrize(
    ("attribute", "value", "kind"),
    [
        ("silent", {"ir3"}, "silent"),
        ("silent", {"odom"}, "silent"),
        ("silent", {"actor"}, "no commands"),
        ("age", 2.0, "stale"),
        ("age", -5.0, "stale"),
        ("ranges", np.array([0.25] * 7 + [math.nan]), "invalid"),
    ],
)
def test_a_fault_stops_the_robot_in_time_and_it_carries_on_afterwards(
    bench, attribute, value, kind
):
    healthy = getattr(bench, attribute)
    setattr(bench, attribute, value)
    live_until_the_deadline(bench)
    bench.until_held(kind)
    assert bench.stays_still()
    setattr(bench, attribute, healthy)
    bench.drive()


def test_a_scanner_at_five_hertz_is_missed_in_time_too(guard_bench):
    bench = guard_bench(robot="turtlebot3")
    bench.wanted = (0.1, 0.1)
    bench.drive()
    bench.wait(DEADLINE_S - WATCH_S)
    bench.until_held("silent")


def test_a_command_that_is_not_a_number_stops_the_robot(bench):
    bench.wanted = (math.nan, 0.1)
    bench.step_until(lambda: not bench.wheels.any())
    assert bench.stays_still()


def test_one_lost_message_is_no_fault(bench):
    bench.silent = {"ir3", "odom"}
    bench.step()
    bench.silent = set()
    bench.step()
    assert not any(event.data.startswith("silent") for event in bench.events)


def test_a_stopped_clock_stops_the_robot_until_it_runs_again(bench):
    bench.stop_clock()
    bench.until_held("clock")
    bench.start_clock()
    bench.drive()


@pytest.mark.parametrize("seconds", [-50.0, 1e4])
def test_after_the_clock_jumps_the_robot_must_be_armed_again(bench, graph, seconds):
    bench.wait(seconds)
    bench.until_held("clock jump")
    assert bench.stays_still()
    graph.call("guard/arm")
    bench.drive()


def test_a_simulator_may_be_reset_without_disarming(guard_bench):
    bench = guard_bench(disarm_on_clock_jump=False)
    bench.drive()
    bench.wait(-90.0)
    bench.graph.until(lambda: not bench.wheels.any())
    bench.drive()


def test_the_emergency_stop_latches_until_it_is_released_and_armed(bench, graph):
    bench.press(True)
    bench.until_held("emergency")
    assert "still pressed" in graph.call("guard/release").message
    bench.press(False)
    bench.steer(0.1, 0.0)
    assert bench.stays_still()
    assert not graph.call("guard/arm").success
    graph.until(lambda: graph.call("guard/release").success)
    assert bench.stays_still()
    graph.call("guard/arm")
    bench.drive()
    graph.call("guard/emergency_stop")
    bench.until_held("emergency")


@pytest.mark.parametrize("stamped", [False, True])
def test_teleoperation_takes_priority_and_stops_when_its_commands_do(guard_bench, stamped):
    bench = guard_bench(teleop_priority=3600.0)
    bench.drive()
    bench.step_until(
        lambda: np.allclose(bench.wheels, -0.1), each=lambda: bench.steer(-0.1, 0.0, stamped)
    )
    bench.step_until(lambda: bench.state == "teleop" and not bench.wheels.any())
    assert bench.stays_still()


def test_after_a_person_has_taken_over_the_learner_waits_to_be_handed_the_robot(guard_bench, graph):
    bench = guard_bench(teleop_priority=0.5)
    bench.drive()
    bench.step_until(lambda: bench.state == "teleop", each=lambda: bench.steer(0.0, 1.0))
    bench.until_held("taken over")
    assert bench.stays_still()
    bench.step_until(lambda: bench.wheels.sum() < 0, each=lambda: bench.steer(-0.1, 0.0))
    bench.until_held("taken over")
    graph.call("guard/arm")
    bench.drive()


@pytest.mark.parametrize("silent", ["ir3", "odom", "actor"])
def test_after_a_long_outage_the_robot_waits_to_be_armed(bench, graph, silent):
    bench.silent = {silent}
    began = bench.time
    bench.step_until(lambda: bench.state == "outage")
    assert 3 < bench.time - began < 4
    bench.silent = set()
    assert bench.stays_still()
    graph.call("guard/arm")
    bench.drive()


def test_a_wedged_robot_is_disarmed_and_drives_once_it_is_freed_and_armed(guard_bench, graph):
    bench = guard_bench(timeout=10.0)
    bench.drive()
    bench.wedged = True
    bench.step_until(lambda: "could not get free" in bench.events[-1].data)
    bench.until_held("stall")
    bench.wedged = False
    assert bench.stays_still()
    graph.call("guard/arm")
    bench.drive()


def test_the_switches_that_the_profile_names_reach_the_guard(guard_bench, graph, tmp_path):
    from std_msgs.msg import Bool

    file = tmp_path / "robot.yaml"
    file.write_text("based_on: khepera\nbumper_topics: bumper\nwheel_drop_topics: dropped")
    bench = guard_bench(robot=str(file), timeout=10.0)
    bench.step_until(lambda: bench.events and "on bumper" in bench.events[-1].data)
    assert bench.stays_still()
    bumper, dropped = (graph.node.create_publisher(Bool, name, 1) for name in ("bumper", "dropped"))
    bench.drive()
    bench.step_until(lambda: bench.state == "bump", each=lambda: bumper.publish(Bool(data=True)))
    bench.step_until(lambda: bench.wheels.any() and bench.wheels.sum() <= 0)
    bumper.publish(Bool(data=False))
    bench.step_until(lambda: np.allclose(bench.wheels, bench.wanted))
    assert stopped(bench)
    dropped.publish(Bool(data=True))
    bench.until_held("wheel drop")


@pytest.mark.parametrize("speed", [0.0, 0.123])
def test_another_node_that_sends_commands_disarms_the_guard_and_is_named(guard_bench, graph, speed):
    from geometry_msgs.msg import Twist

    bench = guard_bench(timeout=10.0)
    joystick, command = graph.node.create_publisher(Twist, "cmd_vel", 1), Twist()
    bench.step_until(lambda: joystick.get_subscription_count() == 2)
    bench.drive()
    for _ in range(10):
        bench.step()
    assert bench.state == "driving"
    command.linear.x = speed
    bench.step_until(lambda: bench.state == "other commander", lambda: joystick.publish(command))
    assert f"/{graph.namespace}/test also sends" in bench.events[-1].data
    assert "disarmed" in bench.events[-1].data


def test_no_malformed_message_raises_inside_the_guard(guard_bench, graph):
    from geometry_msgs.msg import Twist, TwistStamped
    from nav_msgs.msg import Odometry
    from sensor_msgs.msg import LaserScan
    from std_msgs.msg import Float64MultiArray

    from cbrl_ros.nodes.base import LOOP_QOS, time_message

    bench = guard_bench(robot="turtlebot3", timeout=10.0, teleop_priority=0.5)
    bench.wanted = (0.1, 0.1)
    bench.drive()
    publishers = {}

    def send(topic, message):
        if topic not in publishers:
            publishers[topic] = graph.node.create_publisher(type(message), topic, LOOP_QOS)
            graph.until(publishers[topic].get_subscription_count)
        if hasattr(message, "header"):
            message.header.stamp = time_message(bench.time + 0.01)
        publishers[topic].publish(message)
        bench.settle()

    for odd in (math.nan, math.inf, -math.inf, 3e38, -1.0, 0.0):
        odometry, twist = Odometry(), Twist()
        pose = odometry.pose.pose
        pose.position.x = pose.orientation.z = pose.orientation.w = odd
        twist.linear.x = twist.angular.z = odd
        for length in range(7):
            send("actor/wanted", Float64MultiArray(data=[odd] * length))
            send("actor/wanted", Float64MultiArray(data=[bench.time, *[odd] * length]))
        for topic, message in (
            ("odom", odometry),
            ("scan", LaserScan()),
            ("scan", LaserScan(angle_increment=0.02, range_max=odd, ranges=[odd] * 360)),
            ("scan", LaserScan(angle_min=odd, angle_increment=odd, ranges=[1.0] * 3)),
            ("cmd_vel_teleop", twist),
            ("cmd_vel_teleop_stamped", TwistStamped(twist=twist)),
        ):
            send(topic, message)
            bench.step()
        graph.call("guard/arm")
    speeds = np.array([wheels_of(command, bench.profile) for command in bench.commands])
    assert np.abs(speeds).max() <= bench.profile.max_wheel_speed + 1e-9
    bench.step_until(lambda: bench.state == "driving", each=lambda: graph.call("guard/arm"))


def test_speed_is_limited_and_the_critic_is_told_what_was_executed(guard_bench):
    bench = guard_bench(speed_limit=0.5)
    bench.wanted = (9.0, 9.0)
    bench.step_until(lambda: np.allclose(bench.wheels, 0.15))
    steps = [GuardStep(*message.data) for message in bench.executed]
    assert max(step.left for step in steps if step.mode == Mode.LEARNER) == pytest.approx(0.15)
    fastest = max(message.data[0] for message in bench.joint_speeds)
    assert fastest == pytest.approx(0.15 / bench.profile.wheel_radius)


def stopped(bench):
    return any(GuardStep(*message.data).stopped for message in bench.executed)


def test_an_obstacle_stops_the_robot_and_the_critic_hears_of_it(bench):
    bench.ranges[2:4] = 0.03
    bench.step_until(lambda: stopped(bench))
    bench.graph.until(lambda: bench.wheels.sum() <= 0)
    bench.step_until(lambda: any(event.data.startswith("obstacle") for event in bench.events))


def test_an_overdue_command_is_checked_again_against_readings_that_have_aged(bench):
    bench.ranges[2:4] = 0.085
    bench.step()
    bench.graph.until(lambda: GuardStep(*bench.executed[-1].data).stamp > bench.time - 0.01)
    assert not stopped(bench)
    bench.wait(0.19)
    bench.graph.until(lambda: stopped(bench))


def test_a_robot_that_wants_stamps_gets_those_of_the_present(guard_bench):
    bench = guard_bench(robot="turtlebot3", listens_for="twist_stamped")
    bench.wanted, bench.age = (0.1, 0.1), 0.15
    bench.drive()
    assert stamp_seconds(bench.commands[-1]) == pytest.approx(bench.time, abs=0.01)


def test_a_lasting_fault_is_logged_once_and_stays_in_the_diagnostics(bench, capfd):
    bench.silent = {"ir0"}
    live_until_the_deadline(bench)
    bench.until_held("silent")
    bench.stays_still(steps=10)
    assert capfd.readouterr().err.count("ir0 has fallen silent") == 1
    bench.diagnostics.clear()
    bench.graph.until(lambda: any("ir0" in d.status[0].message for d in bench.diagnostics))
    [status] = next(d.status for d in bench.diagnostics if "ir0" in d.status[0].message)
    assert status.level == status.ERROR
