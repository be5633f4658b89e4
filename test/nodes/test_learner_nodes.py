"""The critic, actor, guard and sim as single nodes, with the test in the place of a system."""

import numpy as np
import pytest

from cbrl_ros.control import topics
from cbrl_ros.control.policy import load_policy
from cbrl_ros.control.topics import CriticStep
from cbrl_ros.errors import UserError

pytestmark = pytest.mark.ros


def add(graph, node, **parameters):
    from pkgutil import resolve_name

    from cbrl_ros.nodes.table import NODES

    return graph.add(resolve_name(NODES[node]), **parameters)


def start_learning(graph, out, **parameters):
    """Gives the critic's steps so far, as a function."""
    from std_msgs.msg import Float64MultiArray

    messages = graph.collect(Float64MultiArray, topics.CRITIC_STEP)
    for node in ("critic", "actor", "guard", "sim"):
        add(graph, node, out=str(out), arm=True, neurons=16, **parameters)
    return lambda: [CriticStep.unpack(message.data) for message in messages]


def test_parameters_are_described_bounded_and_but_for_the_policy_fixed(graph):
    from rclpy.parameter import Parameter

    critic = add(graph, "critic", learn_minutes=2, neurons=16)
    assert critic.get_parameter("learn_minutes").value == 2.0
    assert critic.set_parameters([Parameter("policy", value="absent.npz")])[0].successful
    assert "absent.npz" in graph.call("critic/load").message
    descriptor = critic.describe_parameter("neurons")
    assert descriptor.description and descriptor.integer_range[0].from_value == 2
    assert not critic.set_parameters([Parameter("neurons", value=32)])[0].successful


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [({"neuronz": 16}, "did you mean 'neurons'"), ({"discount": 1.5}, "discount is 1.5")],
)
def test_a_wrong_parameter_is_named(graph, parameters, cause):
    with pytest.raises(UserError, match=cause):
        add(graph, "critic", **parameters)


@pytest.mark.parametrize("node", ["critic", "actor", "guard"])
def test_ranges_and_odometry_are_read_with_sensor_qos(graph, node):
    from rclpy.qos import ReliabilityPolicy

    reliability = {
        subscription.topic_name.rpartition("/")[2]: subscription.qos_profile.reliability
        for subscription in add(graph, node).subscriptions
    }
    for topic in ("ir0", "ir7", "odom"):
        assert reliability[topic] == ReliabilityPolicy.BEST_EFFORT


def test_services_freeze_resume_save_and_load(graph, tmp_path):
    steps = start_learning(graph, tmp_path, lockstep=True)

    def saved_after(count):
        first = len(steps())
        graph.until(lambda: len(steps()) > first + count)
        assert graph.call("critic/save").success
        return np.concatenate(
            [a.ravel() for a in load_policy(tmp_path / "policy.npz").arrays.values()]
        )

    assert not graph.call("critic/load").success
    saved_after(30)
    graph.call("critic/freeze")
    frozen = saved_after(3)
    np.testing.assert_array_equal(saved_after(30), frozen)
    kept = (tmp_path / "policy.npz").read_bytes()
    graph.call("critic/resume")
    assert not np.array_equal(saved_after(30), frozen)

    graph.call("critic/freeze")
    saved_after(3)
    (tmp_path / "policy.npz").write_bytes(kept[:100])
    assert "damaged" in graph.call("critic/load").message
    (tmp_path / "policy.npz").write_bytes(kept)
    assert graph.call("critic/load").success
    np.testing.assert_array_equal(saved_after(3), frozen)


def test_the_nodes_learn_from_a_simulator_that_keeps_its_own_time(graph, tmp_path):
    from std_msgs.msg import Float64

    values = graph.collect(Float64, "critic/value")
    errors = graph.collect(Float64, "critic/td_error")
    # Four nodes share this thread, so on a busy machine the guard would rightly disarm.
    patient = {"timeout": 10.0, "max_outage": 3600.0, "disarm_on_clock_jump": False}
    steps = start_learning(graph, tmp_path, **patient)
    graph.until(lambda: sum(step.given.follows for step in steps()) > 5 and values and errors)
    last = steps()[-1].given
    assert last.learning and last.elapsed > 4 and (last.x, last.y) != (0, 0)


def test_the_view_draws_the_walls_and_the_robot(graph, tmp_path):
    from visualization_msgs.msg import MarkerArray

    from cbrl_ros.nodes.base import LOOP_QOS

    add(graph, "view", world="corridor")
    walls = graph.collect(MarkerArray, "view/walls", LOOP_QOS)
    robots = graph.collect(MarkerArray, "view/robot")
    start_learning(graph, tmp_path, lockstep=True)
    graph.until(lambda: walls and robots)
    assert max(point.x for point in walls[0].markers[0].points) == pytest.approx(1.0, abs=0.1)
    rays = next(marker for marker in robots[0].markers if marker.ns == "rays")
    assert len(rays.points) == 2 * 8


def test_arrays_name_their_numbers_and_a_malformed_one_is_ignored(graph):
    from std_msgs.msg import Float64MultiArray

    from cbrl_ros.nodes.agents.actor import ActorNode
    from cbrl_ros.nodes.agents.critic import CriticNode
    from cbrl_ros.nodes.base import LOOP_QOS
    from cbrl_ros.nodes.guard.node import GuardNode
    from cbrl_ros.nodes.simulation.simulator import BuiltinSimNode

    wanted = graph.collect(Float64MultiArray, topics.WANTED)
    for node in (GuardNode, CriticNode, ActorNode, BuiltinSimNode):
        graph.add(node, lockstep=True, arm=True, neurons=8)
    graph.until(lambda: wanted)
    [dimension] = wanted[0].layout.dim
    assert (dimension.label, dimension.size) == ("stamp, left, right, unused", 3)
    for topic in (topics.CRITIC_OUTPUT, topics.WANTED, topics.EXECUTED):
        publisher = graph.node.create_publisher(Float64MultiArray, topic, LOOP_QOS)
        graph.until(publisher.get_subscription_count)
        for data in ([], [1.0], [np.nan] * 6, [np.inf] * 4, [0.0] * 7):
            publisher.publish(Float64MultiArray(data=data))
    wanted.clear()
    graph.until(lambda: sum(bool(message.layout.dim) for message in wanted) > 20)
