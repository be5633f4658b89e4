import json
import re
import runpy
import sys
from base64 import b64decode
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest

from cbrl_ros.control.task_policy import load_task_policy
from cbrl_ros.errors import UserError

pytestmark = pytest.mark.td3
SMALL = {"steps": 300, "tests": 2, "episodes": 1, "actor_units": 24, "workers": 1}
OPTIONS = [part for name, n in SMALL.items() for part in (f"--{name.replace('_', '-')}", n)]


def train_gym(*arguments, **settings):
    from cbrl_ros.experiments.tasks.gym import train_gym

    return train_gym(*arguments, **settings)


def odd_task(reward=None, **spaces):
    """In units far from 1: each action should be 1000 + 1e5 (level - 0.5), as a 1 by 2 matrix."""
    import gymnasium
    from gymnasium.spaces import Box, Dict, Discrete

    class Odd(gymnasium.Env):
        observation_space = Dict(level=Box(-np.inf, np.inf, (1,), float), mode=Discrete(2))
        action_space = Box(900, 1100, (1, 2))

        def reset(self, *, seed=None, options=None):
            super().reset(seed=seed)
            self.level = self.np_random.uniform(0.4992, 0.5008, 1)
            return {"level": self.level, "mode": 0}, {}

        def step(self, action):
            assert action in self.action_space
            error = np.abs(action - 1000 - 1e5 * (self.level - 0.5)).mean()
            return {"level": self.level, "mode": 1}, reward or -error, True, False, {}

    env = Odd()
    vars(env).update(spaces)
    return env


def pendulum_without_speed():
    import gymnasium

    space = gymnasium.spaces.Box(-1, 1, (2,))
    pendulum = gymnasium.make("Pendulum-v1")
    return gymnasium.wrappers.TransformObservation(pendulum, lambda seen: seen[:2], space)


def test_a_task_with_a_hidden_speed_is_learned_and_its_file_keeps_the_memory(tmp_path):
    import cbrl_ros

    runs = train_gym(
        pendulum_without_speed, [0, 1, 2], steps=7000, tests=1, episodes=5, workers=1, out=tmp_path
    )
    scores = [run.score for run in runs]
    assert np.median(scores) > -500  # about -1200 with no memory
    agent, task = cbrl_ros.load(tmp_path / "policy.npz"), cbrl_ros.make(pendulum_without_speed)
    assert cbrl_ros.evaluate(agent, task, 5)["mean_return"] == pytest.approx(max(scores), abs=30)


@pytest.mark.parametrize("env_id", ["Pendulum-v1", "MountainCarContinuous-v0", "cbrl_ros/Goal-v0"])
def test_a_task_that_hides_nothing_gets_no_memory(env_id):
    import cbrl_ros

    assert cbrl_ros.Td3Cbrl().attach(cbrl_ros.make(env_id)).memory is None


def test_chaos_finds_the_flag_of_mountain_car():
    import cbrl_ros

    task = cbrl_ros.make("MountainCarContinuous-v0")
    agent, found = cbrl_ros.Td3Cbrl().attach(task).for_seeds(range(5)), np.zeros(5, bool)
    agent.settings = agent.settings.changed(batch_size=4000)  # so that nothing is learned yet
    agent.set_up()
    agent.learning, cars = True, task.begin(agent.seeds)
    for step in range(3000):
        agent.schedule(step, 30_000)
        action = agent.act(cars.observe())
        agent.update(action, outcome := cars.step(action))
        found |= outcome.terminated
    assert found.sum() >= 4


def test_a_saved_policy_is_evaluated_and_animated(cbrl, tmp_path):
    from PIL import Image

    cbrl("gym", "Pendulum-v1", "--seed", 3, *OPTIONS, "--episodes", 2, "--out", tmp_path / "a")
    command = ["--evaluate", tmp_path / "a/policy.npz", "--episodes", 2, "--out", tmp_path / "b"]
    status, output = cbrl("gym", "MountainCarContinuous-v0", *command)
    assert status == 2 and "does not fit" in output
    status, output = cbrl("gym", "Pendulum-v1", *command)
    assert status == 0, output
    trained, tested = (json.loads((tmp_path / n / "summary.json").read_text()) for n in "ab")
    assert len(tested["returns"]) == 2
    assert tested["mean_return"] == pytest.approx(trained["runs"][0]["mean_return"], rel=0.05)
    for name in "ab":
        [gif] = re.findall(
            'image/gif;base64,([^"]+)', (tmp_path / name / "report.html").read_text()
        )
        assert 20 < Image.open(BytesIO(b64decode(gif))).n_frames <= 100


def test_a_task_that_fails_to_draw_itself_still_gets_its_report(tmp_path):
    train_gym(lambda: odd_task(render_mode="rgb_array"), out=tmp_path, **SMALL)
    assert "There is no animation" in (tmp_path / "report.html").read_text()


def test_pendulum_is_learned_with_the_defaults():
    runs = train_gym("Pendulum-v1", [0, 1, 2], steps=7000, tests=1, episodes=5, workers=1)
    assert np.median([run.score for run in runs]) > -500  # an untrained agent gets about -1200


def test_a_task_in_odd_units_and_shapes_is_scaled_and_learned():
    [run] = train_gym(odd_task, steps=1500, tests=1, episodes=50)
    assert run.score > -25  # the best constant action gets -40


def test_the_command_writes_a_policy_that_earns_the_return_it_reports(cbrl, tmp_path):
    import gymnasium

    status, output = cbrl("gym", "Pendulum-v1", "--seeds", "3,4", *OPTIONS, "--out", tmp_path)
    assert status == 0, output
    runs = json.loads((tmp_path / "summary.json").read_text())["runs"]
    assert [run["seed"] for run in runs] == [3, 4]
    assert "Pendulum-v1" in (tmp_path / "report.html").read_text()
    policy, env = load_task_policy(tmp_path / "policy_4.npz"), gymnasium.make("Pendulum-v1")
    seen, total = env.reset(seed=2**31)[0], 0
    for _ in range(200):
        seen, reward, *_ = env.step(policy(seen))
        total += reward
    assert total == pytest.approx(runs[1]["mean_return"], rel=0.05)
    assert train_gym("Pendulum-v1", [4], **SMALL)[0].score == runs[1]["mean_return"]


@pytest.mark.parametrize("env_id", ["Pendulum-v1", "cbrl_ros/GoalChange-v0", "NoSpeed-v0"])
def test_a_run_that_was_stopped_carries_on_to_the_same_result(tmp_path, monkeypatch, env_id):
    from gymnasium.envs.registration import EnvSpec, registry

    from cbrl_ros.control.td3 import Td3Cbrl
    from cbrl_ros.experiments import block

    spec = EnvSpec("NoSpeed-v0", pendulum_without_speed, max_episode_steps=200)
    monkeypatch.setitem(registry, spec.id, spec)
    whole = train_gym(env_id, [0, 1], **SMALL)
    act, calls = Td3Cbrl.act, []

    def act_until_stopped(agent, observation):
        calls.extend([None] * agent.learning)
        if len(calls) == 280:
            raise KeyboardInterrupt
        return act(agent, observation)

    monkeypatch.setattr(Td3Cbrl, "act", act_until_stopped)
    monkeypatch.setattr(block, "CHECKPOINT_S", 0)
    monkeypatch.setattr(block, "CHECKPOINT_SHARE", 1e12)
    with pytest.raises(KeyboardInterrupt):
        train_gym(env_id, [0, 1], out=tmp_path, **SMALL)
    # On hardware a second survey finds another memory; the first one must still be used.
    monkeypatch.setattr("cbrl_ros.tasks.survey.measure_memory", lambda *_: None)
    resumed = train_gym(env_id, [0, 1], out=tmp_path, **SMALL | {"workers": 2})
    assert len(calls) == 280 + 100
    for first, second in zip(whole, resumed, strict=True):
        assert first.scores == second.scores
        weights = (run.policy.actor.arrays()["matrix_0"] for run in (first, second))
        np.testing.assert_array_equal(*weights)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["CartPole-v1"], "not continuous"),
        (["Pendulm-v1"], "Did you mean: `Pendulum`"),
        (["no_such_module:Task-v0"], "no_such_module"),
        (["a:b:c"], "MODULE:ENV_ID"),
        (["Pendulum-v1", "--steps", 10**8, "--buffer-size", 10**7], "GB"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_no_folder(cbrl, tmp_path, arguments, cause):
    status, output = cbrl("gym", *arguments, "--out", tmp_path / "out")
    assert (status, output.count("\n")) == (2, 1)
    assert cause in output
    assert not (tmp_path / "out").exists()


def test_an_unsuitable_task_of_your_own_is_told_why():
    from gymnasium.spaces import Box, Discrete, Sequence

    for cause, changes in {
        "no bounds": {"action_space": Box(-np.inf, np.inf, (2,))},
        "not continuous": {"action_space": Box(0, 5, (2,), int)},
        "not a picture": {"observation_space": Box(0, 255, (96, 96, 3), np.uint8)},
        "no fixed size": {"observation_space": Sequence(Discrete(2))},
        "not a finite number": {"reward": np.nan},
    }.items():
        with pytest.raises(UserError, match=cause):
            train_gym(lambda changes=changes: odd_task(**changes), **SMALL)


def test_the_example_trains_a_reservoir_and_an_actor_of_its_own(capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["own_agent.py", "150"])
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "own_agent.py"))
    returns = [float(line.split()[-1]) for line in capsys.readouterr().out.splitlines()]
    assert len(set(returns)) == 3
