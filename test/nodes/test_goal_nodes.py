import json
import subprocess
import sys

import pytest
from rosbags.rosbag2 import Reader

from cbrl_ros.experiments.goal.exchange import State
from cbrl_ros.files import read_yaml, share_folder

pytestmark = [pytest.mark.ros, pytest.mark.td3]
SHORT = ["--seed=3", "--actor-units=16", "--steps=400", "--change-at=150", "--test-every=100"]


def test_the_nodes_give_exactly_the_run_that_cbrl_goal_gives(cbrl, tmp_path):
    command = [sys.executable, "-m", "cbrl_ros", "run", "goal", *SHORT, "--separate-processes"]
    subprocess.run([*command, "--out", tmp_path / "nodes"], check=True)
    cbrl("goal", *SHORT, "--out", tmp_path / "plain")
    for name in ("tests.csv", "summary.json", "settings.yaml"):
        assert (tmp_path / "nodes" / name).read_text() == (tmp_path / "plain" / name).read_text()
    with Reader(tmp_path / "nodes" / "bag") as bag:
        [states] = [link for link in bag.connections if link.topic.endswith("goal_sim/state")]
    assert states.msgcount > 400


def test_the_simulator_repeats_its_state_and_takes_a_repeated_action_once(graph):
    from std_msgs.msg import Float64MultiArray

    from cbrl_ros.nodes.simulation.goal_sim import GoalSimNode

    graph.add(GoalSimNode)
    states = graph.collect(Float64MultiArray, "goal_sim/state")
    actions = graph.node.create_publisher(Float64MultiArray, "goal_agent/action", 10)
    graph.until(lambda: len(states) >= 3)

    def answer(state):
        for step, x in [(0.0, 0.25), (0.0, 0.25), (5.0, 0.75), (1.0, -0.25)]:
            actions.publish(Float64MultiArray(data=[state.data[0], step, x, 0.0]))

    graph.node.create_subscription(Float64MultiArray, "goal_sim/state", answer, 1)
    graph.until(lambda: states[-1].data[1] >= 2)
    executed = {
        (state.step, state.action[0, 0]) for state in (State.unpack(m.data) for m in states)
    }
    assert executed <= {(0, 0), (1, 0.25), (2, -0.25)}


def test_the_goal_tool_moves_the_goal_and_a_run_cut_short_has_results(graph, tmp_path):
    from geometry_msgs.msg import PoseStamped
    from std_msgs.msg import Float64MultiArray
    from visualization_msgs.msg import MarkerArray

    from cbrl_ros.nodes.agents.goal_agent import GoalAgentNode
    from cbrl_ros.nodes.simulation.goal_sim import GoalSimNode

    layout = read_yaml(share_folder() / "config" / "goal.rviz")["Visualization Manager"]
    views = graph.collect(MarkerArray, layout["Displays"][0]["Topic"]["Value"])
    goals = graph.node.create_publisher(PoseStamped, layout["Tools"][1]["Topic"]["Value"], 10)
    states = graph.collect(Float64MultiArray, "goal_sim/state")
    graph.add(GoalSimNode, rate=200.0)
    agent = graph.add(GoalAgentNode, actor_units=16, out=str(tmp_path))
    try:
        graph.until(lambda: goals.get_subscription_count() and states and states[-1].data[1] > 5)
        for x in (4.0, 25.0, float("nan")):
            message = PoseStamped()
            message.pose.position.x, message.pose.position.y = x, 6.0
            goals.publish(message)
        graph.until(lambda: State.unpack(states[-1].data).goal.tolist() == [4, 6])
        views.clear()
        graph.until(lambda: len(views) > 3)
    finally:
        agent.close()

    markers = {marker.ns: marker for marker in views[-1].markers}
    assert set(markers) == {"field", "goal", "agent", "path"}
    assert (markers["goal"].pose.position.x, markers["goal"].scale.x) == (4, 4)
    assert len(markers["path"].points) > 1
    assert markers["path"].header.frame_id == layout["Global Options"]["Fixed Frame"]
    [run] = json.loads((tmp_path / "summary.json").read_text())["runs"]
    assert 5 <= run["training_steps"] < 20_000
