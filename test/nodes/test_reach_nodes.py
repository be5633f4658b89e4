import json
import subprocess
import sys

import numpy as np
import pytest

import cbrl_ros
from cbrl_ros.control.task_policy import load_task_policy
from cbrl_ros.control.topics import ACTOR_STEP, ActorStep
from cbrl_ros.tasks.episodes import Ending

pytestmark = pytest.mark.ros


def reach_run(out, *arguments):
    command = [sys.executable, "-m", "cbrl_ros", "reach", "run", "arena", *arguments, "--out", out]
    subprocess.run(list(map(str, command)), check=True)
    return json.loads((out / "summary.json").read_text())["runs"][0]


@pytest.mark.parametrize("policy", ["straight", "follower"])
def test_the_nodes_give_the_attempts_that_the_plain_task_gives(tmp_path, monkeypatch, policy):
    options = ("--policy", policy, "--seed", 2, "--drive-minutes", 0.5, "--separate-processes")
    driving = reach_run(tmp_path, *options)["driving"]
    monkeypatch.setattr("cbrl_ros.tasks.reach.MAX_ROBOTS", 1)
    agent = cbrl_ros.load(policy).attach(cbrl_ros.make("reach", world="arena"))
    [plain] = agent.task.score(agent, driving["goals"], first_seed=2)
    assert driving["endings"]["reached"] and (
        driving["endings"]["guard_stop"] or policy == "follower"
    )
    assert driving["endings"] == plain["endings"]
    assert driving["miss_m"] == pytest.approx(plain["miss_m"], abs=1e-4)
    assert any((tmp_path / "bag").glob("*.mcap"))


@pytest.mark.parametrize("policy", ["seeker", "straight"])
def test_a_route_of_one_point_is_one_attempt(tmp_path, policy):
    options = ("--policy", policy, "--goals", "0.55,-0.55", "--drive-minutes", 0.5, "--no-record")
    assert reach_run(tmp_path, *options)["driving"]["goals"] == 1


def test_a_jump_in_the_odometry_ends_the_attempt_and_the_route(tmp_path):
    from deployed import deployed

    options = ("--policy", "follower", "--arm", "--goals", "3,0 -3,0", "--drive-minutes", 0.1)
    with deployed(tmp_path, *options, "--no-record", command=("reach", "deploy")) as run:
        robot = run.robot.robot
        run.graph.until(lambda: robot.wheels.any())
        robot.simulator.odometry[0, :2] += 0.3
        status, output = run.ending()
    assert status == 0, output
    [summary] = json.loads((tmp_path / "summary.json").read_text())["runs"]
    assert summary["driving"]["goals"] == summary["driving"]["endings"]["odometry_jump"] == 1


def test_with_no_policy_it_learns_on_the_way_and_that_policy_also_wanders(tmp_path):
    minutes = ("--learn-minutes", 0.5, "--drive-minutes", 0.1)
    learning = reach_run(tmp_path, *minutes, "--localiser", "--no-record")["learning"]
    assert learning["endings"]["reached"] and not learning["endings"]["missed"]
    agent = cbrl_ros.load(tmp_path / "policy.npz").attach(cbrl_ros.make("avoid"))
    assert agent.policies()[0].arrays["readout"].any()


@pytest.mark.td3
def test_the_actor_node_goes_on_learning_and_saves_what_it_learned(tmp_path):
    from cbrl_ros.experiments.tasks.reach import train_reach

    train_reach(out=tmp_path / "first", steps=200, tests=1, goals=1)
    first = tmp_path / "first" / "policy.npz"
    minutes = ("--learn-minutes", 0.1, "--drive-minutes", 0.05)
    reach_run(tmp_path / "on", "--policy", first, *minutes, "--no-record")
    before, after = load_task_policy(first), load_task_policy(tmp_path / "on" / "policy.npz")
    assert after.stored.arrays["training.steps"] - before.stored.arrays["training.steps"] == 60
    assert not np.array_equal(before.actor.arrays()["matrix_0"], after.actor.arrays()["matrix_0"])


def test_the_robot_stands_until_it_gets_a_goal_in_a_frame_that_it_knows(graph, tmp_path):
    from geometry_msgs.msg import PoseStamped
    from nav_msgs.msg import Odometry
    from std_msgs.msg import Float64MultiArray
    from visualization_msgs.msg import Marker, MarkerArray

    from cbrl_ros.nodes.agents.pilot import PilotNode
    from cbrl_ros.nodes.guard.node import GuardNode
    from cbrl_ros.nodes.results.scorer import ScorerNode
    from cbrl_ros.nodes.results.view import ViewNode
    from cbrl_ros.nodes.simulation.simulator import BuiltinSimNode

    shared = {"world": "corridor_large", "lockstep": True, "arm": True, "policy": "straight"}
    shared |= {"learn_minutes": 0.0, "drive_minutes": 6000.0, "out": str(tmp_path), "task": "reach"}
    steps = graph.collect(Float64MultiArray, ACTOR_STEP)
    states = graph.collect(Float64MultiArray, "sim/state")
    odometry, rings = graph.collect(Odometry, "odom"), graph.collect(MarkerArray, "view/goal")
    for node in (GuardNode, PilotNode, ScorerNode, ViewNode, BuiltinSimNode):
        graph.add(node, **shared)
    goals = graph.node.create_publisher(PoseStamped, "goal_pose", 10)
    graph.until(lambda: goals.get_subscription_count() == 2 and len(steps) > 5 and odometry)

    def send(frame, x, y):
        goal = PoseStamped()
        goal.header.frame_id, goal.pose.position.x, goal.pose.position.y = frame, x, y
        goals.publish(goal)

    def arrival():
        def endings():
            records = (ActorStep(*step.data[: len(ActorStep._fields)]) for step in steps)
            return [record for record in records if record.ending]

        steps.clear()
        graph.until(endings)
        assert endings()[0].ending == Ending.REACHED
        return np.array([endings()[0].x, endings()[0].y])

    home = states[-1].data[1:3]
    send("kitchen", 0.2, 0.0)
    send("odom", float("nan"), 0.0)
    steps.clear()
    graph.until(lambda: len(steps) > 20)
    assert odometry[-1].pose.pose.position.x == 0
    send("odom", 0.13, 0.0)
    assert arrival() == pytest.approx([0.13, 0], abs=0.065)
    send("world", *home)
    assert arrival() == pytest.approx([0, 0], abs=0.08)
    send("odom", 0.13, 0.0)
    arrival()
    send("map", *home)
    assert arrival() == pytest.approx([0, 0], abs=0.08)
    before = odometry[-1].pose.pose.position
    send("base_link", 0.1, 0.0)
    assert np.hypot(*(arrival() - [before.x, before.y])) > 0.03
    assert {ring.markers[0].action for ring in rings} == {Marker.ADD, Marker.DELETE}


def test_on_a_robot_it_follows_a_route_and_leaves_the_wheels_still(tmp_path):
    from deployed import deployed

    options = ("--policy", "straight", "--arm", "--goals", "0.12,0 0,0", "--drive-minutes", 0.12)
    with deployed(tmp_path, *options, "--no-record", command=("reach", "deploy")) as run:
        status, output = run.ending()
        assert status == 0, output
        run.graph.until(lambda: run.zeros_at_end() and not run.robot.robot.wheels.any())
    [summary] = json.loads((tmp_path / "summary.json").read_text())["runs"]
    assert summary["driving"]["endings"]["reached"] >= 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", "arena", "--policy", "braitenberg"], "knows no goals"),
        (["run", "arena", "--map", "missing.yaml"], "missing.yaml"),
        (["run", "arena", "--policy", "straight", "--learn-minutes", 1], "cannot learn"),
        (["run", "arena", "--policy", "straight", "--goals", "1;2"], "0.5,0"),
        (["run", "corridor", "--goals", "0,0"], "cannot get to the goal 0,0"),
        (["deploy", "--policy", "straight"], "which robot"),
        (["deploy", "--policy", "straight", "--robot", "khepera", "--goals", "random"], "route"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_no_folder(cbrl, tmp_path, arguments, cause):
    status, output = cbrl("reach", *arguments, "--out", tmp_path / "out")
    assert (status, output.count("\n")) == (2, 1)
    assert cause in output
    assert not (tmp_path / "out").exists()
