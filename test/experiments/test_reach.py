import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import cbrl_ros
from cbrl_ros.control.policy import load_policy
from cbrl_ros.control.task_policy import load_task_policy
from cbrl_ros.experiments.tasks.reach_testing import evaluate_reach


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    from cbrl_ros.experiments.tasks.reach import train_reach

    out = tmp_path_factory.mktemp("trained")
    train_reach("arena", [0, 1], out=out, steps=4000, tests=1, goals=40, workers=1)
    return out / "policy.npz"


@pytest.mark.td3
def test_a_short_training_beats_heading_straight(trained):
    summary = evaluate_reach(trained, seed=1, goals=100)
    assert summary["runs"][0]["success"] > summary["straight"]["success"] + 0.15


@pytest.mark.td3
def test_a_policy_is_scored_without_torch(trained, tmp_path):
    script = (
        "import sys; sys.modules['torch'] = sys.modules['gymnasium'] = None; "
        "from cbrl_ros.cli.main import main; sys.exit(main())"
    )
    arguments = ["reach", "evaluate", trained, "corridor", "--goals", "7", "--out", tmp_path]
    subprocess.run([sys.executable, "-c", script, *arguments], check=True)
    [run] = json.loads((tmp_path / "summary.json").read_text())["runs"]
    assert run["goals"] == sum(run["endings"].values()) == 7
    assert len((tmp_path / "goals.csv").read_text().splitlines()) == 1 + 2 * 7


@pytest.mark.td3
def test_learning_goes_on_from_a_policy_file(cbrl, trained, tmp_path):
    short = ("--steps", 200, "--tests", 1, "--goals", 2, "--seeds", "5,6", "--workers", 1)
    status, output = cbrl("reach", "train", "arena", "--policy", trained, *short, "--out", tmp_path)
    assert status == 0, output
    before, after = (load_task_policy(p).actor.arrays() for p in (trained, tmp_path / "policy.npz"))
    np.testing.assert_array_equal(before["recurrent"], after["recurrent"])
    change = np.linalg.norm(after["matrix_0"] - before["matrix_0"])
    assert 0 < change < 0.2 * np.linalg.norm(before["matrix_0"])


@pytest.mark.td3
def test_a_policy_that_does_not_fit_is_refused_in_one_line(cbrl, trained, tmp_path):
    cut, bent = tmp_path / "cut.npz", tmp_path / "bent.npz"
    cut.write_bytes(trained.read_bytes()[:5000])
    np.savez(bent, **dict(np.load(trained)) | {"actor.recurrent": np.zeros((1, 3, 3))})
    for cause, arguments in [
        ("sensors of 'khepera'", ["reach", "evaluate", trained, "arena", "--robot", "thymio"]),
        ("damaged", ["reach", "evaluate", cut, "arena"]),
        ("damaged", ["reach", "evaluate", bent, "arena"]),
        ("leave g out", ["reach", "train", "arena", "--policy", trained, "--g", 9]),
        ("TD3 policy", ["evaluate", trained, "arena"]),
    ]:
        status, output = cbrl(*arguments, "--out", tmp_path / "out")
        assert (status, output.count("\n")) == (2, 1)
        assert cause in output
        assert not (tmp_path / "out").exists()


def test_a_policy_from_a_minute_of_wandering_goes_to_goals_and_learns_on(cbrl, tmp_path):
    policy = tmp_path / "wandered.npz"
    cbrl_ros.EsnActorCritic().learn(cbrl_ros.make("avoid", world="arena"), 600).save(policy)
    summary = evaluate_reach(policy, goals=20, localiser=True)
    assert summary["runs"][0]["success"] >= 0.8 > summary["straight"]["success"]
    action = cbrl_ros.load(policy).attach(cbrl_ros.make("reach"))([0] * 8 + [0.3, 0, 1, -1, 0])
    assert action[1] > 0.3  # the next point is on the left
    facing_wall = [0.3, 0.7, 0.8, 0.8, 0.8, 0.7, 0, 0]
    for side in (-1, 1):  # with the next point behind it, it turns whatever the critic predicts
        agent = cbrl_ros.load(policy).attach(cbrl_ros.make("reach"))
        actions = np.array([agent([*facing_wall, 0.3, -0.8, 0.6 * side, -1, 0]) for _ in range(20)])
        assert (actions[:, 0] == -1).all() and (side * actions[:, 1] > 0.5).all()
    short = ("--steps", 50, "--tests", 1, "--goals", 1, "--seeds", "1,2", "--workers", 1)
    status, output = cbrl(
        "reach", "train", "arena", "--policy", policy, *short, "--out", tmp_path / "on"
    )
    assert status == 0, output


@pytest.mark.gazebo
def test_goals_are_reached_and_missed_in_gazebo():
    [run] = evaluate_reach("straight", "arena", sim="gazebo", goals=10)["runs"]
    assert run["endings"]["reached"] and run["endings"]["guard_stop"]
    assert run["endings"]["missed"] == run["endings"]["contact"] == 0


def test_going_on_from_a_policy_does_not_take_over_its_device(request):
    policy = load_policy(request.config.rootpath / "test/control/td3_reach_v1.npz")
    from_gpu = replace(policy, settings={**policy.settings, "device": "cuda", "tau": 0.5})
    settings = cbrl_ros.Td3Cbrl.from_policy(from_gpu).settings
    assert (settings.device, settings.tau) == ("cpu", 0.5)
