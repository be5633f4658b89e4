"""Nothing that is started in a robot's namespace disturbs the robot, or the run that drives it."""

import subprocess
import sys

import pytest
from rehearsing import rehearsing

from cbrl_ros.robot.profile import load_profile

pytestmark = pytest.mark.ros


def started(*arguments):
    from ros_tools import PATIENCE_S

    command = [sys.executable, "-m", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S)


def by_hand(node, graph, *parameters):
    options = [word for parameter in parameters for word in ("-p", parameter)]
    namespace = f"__ns:=/{graph.namespace}"
    return started("cbrl_ros.nodes.host", node, "--ros-args", "-r", namespace, *options)


def test_nothing_else_drives_through_the_emergency_stop_of_a_deployment(deploy, tmp_path):
    with deploy("--arm", "--no-record") as run:
        run.until_moving()
        run.graph.call("guard/emergency_stop")
        run.until_still(zeros=3)
        still_from = len(run.robot.commands)
        there = ("--robot", "khepera", "--namespace", run.graph.namespace)
        second = started("cbrl_ros", "deploy", "--arm", "--out", tmp_path / "second", *there)
        guard = by_hand("guard", run.graph, "arm:=true", "robot:=khepera")
        for refused in (second, guard):
            assert refused.returncode == 2 and "already commands the robot" in refused.stderr
        assert started("cbrl_ros", "check", "--nudge", *there).returncode == 1
        assert not (tmp_path / "second").exists()
        assert not any(command.wheels.any() for command in list(run.robot.commands)[still_from:])
        assert run.command.poll() is None


@pytest.mark.parametrize("robot", ["khepera", "ros2_control"])
def test_a_simulation_refuses_the_namespace_of_a_robot_of_any_kind(graph, tmp_path, robot):
    profile = load_profile(robot).changed(command_topic="cmd_vel", command_type="twist")
    with rehearsing(graph, profile) as there:
        refused = started(
            "cbrl_ros", "run", "corridor", "--namespace", graph.namespace, "--out", tmp_path / "out"
        )
    assert refused.returncode == 2 and "Another robot" in refused.stderr
    assert not there.commands


def test_a_listener_whose_node_is_not_yet_known_is_no_robot(graph):
    from rclpy.topic_endpoint_info import TopicEndpointInfo

    from cbrl_ros.nodes.namespace_check import _senses

    unnamed = TopicEndpointInfo(
        node_name="_NODE_NAME_UNKNOWN_", node_namespace="_NODE_NAMESPACE_UNKNOWN_"
    )
    assert not _senses(graph.node, unnamed)


@pytest.mark.parametrize(("node", "parameters"), [("sim", ()), ("guard", ("arm:=true",))])
def test_so_do_the_nodes_of_a_simulation_that_is_started_by_hand(graph, node, parameters):
    with rehearsing(graph, load_profile("khepera")) as there:
        refused = by_hand(node, graph, *parameters)
    assert refused.returncode == 2 and "Another robot" in refused.stderr
    assert not there.commands
