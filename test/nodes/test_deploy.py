"""The robot here, a khepera, has no timeout: it keeps its last command for ever."""

import json
import signal

import pytest

from cbrl_ros.control.policy import load_policy
from cbrl_ros.control.topics import WANTED

pytestmark = pytest.mark.ros

ARMED = ("--arm", "--no-record")


def ends_on_zero(run):
    run.graph.until(lambda: run.zeros_at_end() and not run.robot.robot.wheels.any())
    return run.zeros_at_end() > 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_on_a_signal_zero_is_sent_last_and_what_was_learned_is_kept(deploy, tmp_path, number):
    with deploy(*ARMED) as run:
        run.until_moving()
        run.graph.until(lambda: sum(command.wheels.any() for command in run.commands) > 10)
        run.command.send_signal(number)
        status, output = run.ending()
        assert ends_on_zero(run)
    assert status == 128 + number
    assert "Traceback" not in output
    assert load_policy(tmp_path / "out" / "policy.npz").robot["name"] == "khepera"


@pytest.mark.parametrize("node", ["critic", "guard"])
def test_when_a_node_is_killed_zero_is_sent_last_and_the_run_ends(deploy, node):
    with deploy(*ARMED) as run:
        run.until_moving()
        run.process(node).kill()
        status, output = run.ending()
        assert ends_on_zero(run)
    assert status == 1
    assert f"{node} was killed by SIGKILL" in output


def test_the_robot_stands_until_the_watchdog_could_stop_it(deploy):
    from std_msgs.msg import Float64MultiArray

    with deploy(*ARMED) as run:
        run.graph.until(lambda: run.process("watchdog"))
        run.process("watchdog").suspend()
        wanted = run.graph.collect(Float64MultiArray, WANTED)
        run.graph.until(lambda: len(wanted) > 20)
        assert not any(command.wheels.any() for command in run.commands)
        run.process("watchdog").resume()
        run.until_moving()
        run.command.terminate()
        run.ending()


def test_frozen_nodes_stop_the_robot_and_a_killed_command_leaves_no_orphan(deploy, tmp_path):
    with deploy(*ARMED, "--save-interval", 0.1, "--max-outage", 3600) as run:
        for node in ("critic", "actor", "guard"):
            run.until_moving()
            run.process(node).suspend()
            run.until_still(zeros=5)
            run.process(node).resume()
        run.until_moving()
        policy = tmp_path / "out" / "policy.npz"
        run.graph.until(policy.exists)
        assert load_policy(policy).robot["name"] == "khepera"
        run.command.kill()
        run.ending()
        assert ends_on_zero(run)


def test_a_deployment_waits_to_be_armed_and_ends_when_its_time_is_up(deploy, tmp_path):
    minutes = ("--learn-minutes", 0.02, "--drive-minutes", 0.02)
    with deploy(*minutes, robot="turtlebot3", world="corridor_large", loss=0) as run:
        run.until_still(zeros=5)
        assert run.zeros_at_end() == len(run.commands)
        assert run.graph.call("guard/arm").success
        status, output = run.ending()
        assert ends_on_zero(run)
        assert any(command.wheels.any() for command in run.commands)
    assert status == 0, output
    [result] = json.loads((tmp_path / "out" / "summary.json").read_text())["runs"]
    assert result["learning"]["minutes"] + result["driving"]["minutes"] >= 0.04
    assert (tmp_path / "out" / "report.html").exists()
