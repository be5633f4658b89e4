import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import cbrl_ros
from cbrl_ros import UserError
from cbrl_ros.control.controllers import make_agent

EXAMPLES = Path(__file__).parents[1] / "examples"
TASK, AGENT = f"{EXAMPLES}/follow_wall.py:FollowWall", f"{EXAMPLES}/hill_climber.py:HillClimber"


def runs_in(folder):
    return json.loads((folder / "summary.json").read_text())["runs"]


def test_it_learns_saves_and_scores_without_torch_or_ros_as_the_commands_do(cbrl, tmp_path):
    script = """if True:
        import json, sys
        sys.modules.update(torch=None, rclpy=None, gymnasium=None)
        import cbrl_ros
        agent = cbrl_ros.EsnActorCritic(robot="khepera", seed=0)
        agent.learn(cbrl_ros.make("avoid", world="corridor"), steps=600)
        agent.save("policy.npz")
        task = cbrl_ros.make("avoid", world="arena")
        print(json.dumps(cbrl_ros.evaluate(cbrl_ros.load("policy.npz"), task, 2)))"""
    scores = json.loads(subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path))
    short = ["--seeds", 0, "--learn-minutes", 1, "--drive-minutes", 0]
    cbrl("train", "corridor", *short, "--out", tmp_path / "a")
    cbrl("evaluate", tmp_path / "a/policy.npz", "arena", "--seeds", "0-1", "--out", tmp_path / "b")
    speeds = [run["driving"]["net_speed_mps"] for run in runs_in(tmp_path / "b")]
    assert scores["net_speed_mps"] == pytest.approx(np.mean(speeds)) and min(speeds) > 0.15


def test_a_task_takes_the_agents_robot_unless_it_names_one(tmp_path):
    agent = cbrl_ros.EsnActorCritic(robot="turtlebot3")
    agent.learn(cbrl_ros.make("avoid", world="corridor_large"), 50).save(tmp_path / "policy.npz")
    loaded = cbrl_ros.load(tmp_path / "policy.npz")
    assert loaded.attach(cbrl_ros.make("avoid")).task.profile.name == "turtlebot3"
    with pytest.raises(UserError, match="made for the sensors of 'turtlebot3'"):
        cbrl_ros.evaluate(loaded, cbrl_ros.make("avoid", robot="khepera"))


def test_learning_goes_on_in_another_world_and_scoring_changes_nothing():
    agent = cbrl_ros.EsnActorCritic(neurons=16).learn(cbrl_ros.make("avoid"), 101)
    first = agent.policies()[0].arrays
    cbrl_ros.evaluate(agent, cbrl_ros.make("avoid", world="arena"), 1)
    np.testing.assert_equal(agent.policies()[0].arrays, first)
    second = agent.learn(cbrl_ros.make("avoid", world="arena"), 100).policies()[0].arrays
    assert second["exploration"] != first["exploration"]
    assert np.array_equal(second["recurrent"], first["recurrent"])


@pytest.mark.td3
def test_an_esn_policy_drives_the_gymnasium_task(request):
    import gymnasium

    env = gymnasium.make("cbrl_ros.envs:cbrl_ros/Avoid-v0")

    def earned(agent):
        observation, total = env.reset(seed=0)[0], 0
        for _ in range(300):
            observation, reward, *_ = env.step(agent(observation))
            total += reward
        return total

    trained = cbrl_ros.load(request.config.rootpath / "test/control/policy_v2.npz")
    assert earned(trained) > earned(cbrl_ros.EsnActorCritic()) / 2


@pytest.mark.td3
@pytest.mark.parametrize("name", ["avoid", "reach", "goal", "Pendulum-v1", TASK])
@pytest.mark.parametrize("kind", ["td3", AGENT])
def test_an_agent_learns_any_task_and_scores_the_same_from_its_file(name, kind, tmp_path):
    task = cbrl_ros.make(name)
    agent = make_agent(agent=kind).learn(task, 150)
    agent.save(tmp_path / "policy.npz")
    loaded, observation = cbrl_ros.load(tmp_path / "policy.npz"), task.begin([0]).observe()[0]
    assert type(loaded) is type(agent)
    assert np.isfinite(cbrl_ros.evaluate(loaded, task, 1)[task.score_name])
    assert loaded(observation) == pytest.approx(agent(observation), abs=1e-5)


@pytest.mark.td3
@pytest.mark.parametrize("name", ["avoid", "reach", "goal"])
def test_train_leaves_a_policy_for_each_seed_and_a_report(name, tmp_path):
    task = cbrl_ros.make(name)
    task.episodes = 4
    summary = cbrl_ros.train(cbrl_ros.Td3Cbrl(actor_units=8), task, 100, [1, 2], out=tmp_path)
    assert [run["seed"] for run in summary["runs"]] == [1, 2]
    assert {"policy.npz", "policy_2.npz", "report.html"} <= {p.name for p in tmp_path.iterdir()}


def test_an_agent_of_your_own_learns_a_task_of_your_own(tmp_path):
    class TurnLeft(cbrl_ros.RobotTask):
        def reward(self, before, after):
            return self.action_of(after.wheels)[:, 1]

    cbrl_ros.train(make_agent(agent=AGENT), TurnLeft("arena"), 600, range(8), out=tmp_path)
    assert np.mean([run["driving"]["mean_reward"] for run in runs_in(tmp_path)]) > 0.3


def test_an_agent_and_a_task_of_your_own_are_trained_and_reported(cbrl, tmp_path):
    own = ["corridor", "--task", TASK, "--agent", AGENT, "--seeds", "0-7", "--drive-minutes", 0.5]
    assert cbrl("train", *own, "--learn-minutes", 0.5, "--out", tmp_path / "a")[0] == 0
    assert cbrl("evaluate", "untrained", *own, "--out", tmp_path / "b")[0] == 0
    assert np.load(tmp_path / "a/policy.npz")["weights"].any()
    assert "mean reward" in (tmp_path / "a/report.html").read_text()
    again = ["--settings", tmp_path / "a/settings.yaml", "--seeds", 3, "--out", tmp_path / "c"]
    cbrl("train", "corridor", *again)
    assert runs_in(tmp_path / "c") == runs_in(tmp_path / "a")[3:4]


def test_an_agent_of_your_own_keeps_its_settings_in_its_file(tmp_path):
    agent = make_agent(agent=AGENT, spread=0.2).learn(cbrl_ros.make("avoid"), 2)
    agent.save(tmp_path / "policy.npz")
    assert cbrl_ros.load(tmp_path / "policy.npz").settings.spread == 0.2


@pytest.mark.parametrize("actions", [np.zeros(2), np.full((1, 2), np.nan), None])
def test_bad_actions_of_your_own_agent_are_named(actions):
    class Careless(cbrl_ros.Agent):
        def act(self, observation):
            return actions

    with pytest.raises(UserError, match="The actions of Careless must be"):
        Careless().learn(cbrl_ros.make("avoid"), 1)


def test_a_task_of_your_own_may_give_all_robots_one_reward():
    class Alive(cbrl_ros.RobotTask):
        def reward(self, before, after):
            return 1.0

    assert Alive().begin([0, 1]).step(np.zeros((2, 2))).reward.tolist() == [1, 1]


@pytest.mark.parametrize("bad", [[0.5] * 10, [[0.5] * 11], [np.nan] * 11, ["a"] * 11, None])
def test_a_bad_observation_is_refused_and_poisons_nothing(bad, request):
    path = request.config.rootpath / "test/control/policy_v2.npz"
    agent, twin = cbrl_ros.load(path), cbrl_ros.load(path)
    with pytest.raises(UserError, match="The observation must be"):
        agent(bad)
    assert np.array_equal(agent([0.5] * 11), twin([0.5] * 11))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: cbrl_ros.make("avoidd"), "No task 'avoidd'"),
        (lambda: cbrl_ros.make("avoid", wrld="arena"), "'wrld' is not a setting"),
        (lambda: cbrl_ros.make("missing.py:Task"), "There is no file"),
        (lambda: cbrl_ros.make(AGENT), "no subclass"),
        (lambda: cbrl_ros.EsnActorCritic(seed="1"), "whole numbers"),
        (lambda: cbrl_ros.EsnActorCritic(robot=3), "No robot '3'"),
        (lambda: cbrl_ros.EsnActorCritic(nuerons=9), "did you mean 'neurons'"),
        (lambda: cbrl_ros.EsnActorCritic().learn("avoid", 10), "is no task"),
        (lambda: cbrl_ros.EsnActorCritic().learn(cbrl_ros.make("avoid"), 1.5), "steps is 1.5"),
        (lambda: cbrl_ros.EsnActorCritic().learn(cbrl_ros.make("goal"), 1), "'avoid' only"),
        (lambda: cbrl_ros.evaluate("policy.npz", cbrl_ros.make("avoid")), "is no agent"),
        (lambda: cbrl_ros.evaluate(cbrl_ros.load("seeker"), cbrl_ros.make("avoid")), "to goals"),
        (lambda: cbrl_ros.Td3Cbrl().save("policy.npz"), "no task yet"),
    ],
)
def test_a_mistake_is_named(call, cause):
    with pytest.raises(UserError, match=cause):
        call()
