import csv
import json

import numpy as np
import pytest

from cbrl_ros.files import read_yaml
from cbrl_ros.tasks.goal import run_test

SMALL = {"actor_units": 24, "steps": 150, "workers": 1}
SMALL_OPTIONS = ("--actor-units", 24, "--steps", 150, "--workers", 1)


def train_goal(*seeds, **settings):
    from cbrl_ros.experiments.goal.api import train_goal

    return train_goal(seeds, **settings)


def test_a_test_counts_steps_squares_and_misses():
    episodes = run_test(lambda seen: np.array([1.0, 0.0]), 1, (10, 10))
    assert episodes.steps[0, :8].tolist() == [200, 7, *[200] * 6]
    assert episodes.reached[0].nonzero()[0].tolist() == [1, 9]
    assert episodes.separation == pytest.approx([0.002 * 2**0.5], rel=0.01)
    # The twin of the start at (2, 10) is inside the goal a step sooner.
    assert episodes.cells == pytest.approx([(18 + 7.5 + 18 + 10 + 10 + 2 + 2 + 2) / 8])


@pytest.mark.td3
def test_the_tuned_preset_learns_the_goal_and_then_the_moved_one():
    runs = train_goal(*range(6), preset="tuned", change_at=3000, steps=9000, test_every=500)
    at_change = runs[0].tests.tolist().index(3000)
    assert np.median([run.steps[0] for run in runs]) > 150
    assert np.median([run.steps[at_change] for run in runs]) < 20
    assert np.median([run.steps[at_change + 1] for run in runs]) > 20
    assert np.median([run.mean_steps for run in runs]) < 20


@pytest.mark.td3
@pytest.mark.parametrize("actor", ["reservoir", "mlp-noise", "random"])
def test_testing_does_not_disturb_training(actor):
    [seldom] = train_goal(1, actor=actor, **SMALL)
    [often] = train_goal(1, actor=actor, test_every=40, lyapunov=actor == "reservoir", **SMALL)
    assert (len(seldom.tests), len(often.tests)) == (2, 5)
    assert np.array_equal(seldom.paths[-1], often.paths[-1])
    assert not np.array_equal(often.paths[0], often.paths[-1])


@pytest.mark.td3
def test_an_ordered_reservoir_has_the_exponent_ln_g_and_a_strong_one_is_chaotic():
    ordered, strong = train_goal(0, g=[0.5, 5], steps=0, lyapunov=True, workers=1)
    assert ordered.reservoir_exponent == pytest.approx([np.log(0.5)], abs=0.02)
    assert ordered.loop_exponent[0] < 0.01
    assert min(strong.reservoir_exponent[0], strong.loop_exponent[0]) > 0.3


@pytest.mark.td3
def test_the_closed_loop_exponent_sees_the_feedback_through_the_world():
    import torch

    from cbrl_ros.experiments.goal.exponents import closed_loop_exponent
    from cbrl_ros.learning.td3.learner import Learner
    from cbrl_ros.learning.td3.settings import Td3Settings

    learner = Learner(Td3Settings(g=0, actor_units=4), [0], 5, 2)
    [readout] = learner.update.actor_network.matrices(learner.update.actor.weights)
    readout[:] = 0
    # Near the centre, each step takes a tenth of the way there.
    readout[0, 0, :, 4:8] = torch.tensor([[-1.0, 1, 0, 0], [0, 0, -1, 1]])
    exponent = closed_loop_exponent(learner, goal=np.array([50.0, 50.0]))
    assert exponent == pytest.approx([np.log(0.9)], abs=0.01)


@pytest.mark.td3
def test_a_reservoir_of_ones_own_is_trained_in_worker_processes():
    from cbrl_ros.learning.td3.layers import Reservoir

    def ring(settings, seeds, observation_size, g):
        shift = np.roll(np.eye(7), 1, axis=1)
        return Reservoir(np.multiply.outer(g, shift), np.ones((len(seeds), observation_size, 7)))

    runs = train_goal(0, 1, layer=ring, steps=70, workers=2)
    assert [run.readout.shape for run in runs] == [(2, 7), (2, 7)]


@pytest.mark.td3
def test_the_command_writes_results_whose_settings_give_the_same_again(cbrl, tmp_path):
    first, again = tmp_path / "first", tmp_path / "again"
    status, printed = cbrl(
        "goal", "--g", 0.8, 3, *SMALL_OPTIONS, "--g=5", "--seeds", "0-1", "--out", first
    )
    assert status == 0, printed
    runs = json.loads((first / "summary.json").read_text())["runs"]
    assert [(run["g"], run["seed"]) for run in runs] == [
        (g, s) for g in (0.8, 3, 5) for s in (0, 1)
    ]
    with (first / "tests.csv").open() as file:
        last = list(csv.DictReader(file))[-1]
    assert float(last["steps"]) == runs[-1]["mean_steps"]
    assert "<img" in (first / "report.html").read_text()
    cbrl("goal", "--settings", first / "settings.yaml", "--seeds", "0-1", "--out", again)
    assert (again / "tests.csv").read_text() == (first / "tests.csv").read_text()
    assert cbrl("goal", *SMALL_OPTIONS, "--out", first)[0] == 2


@pytest.mark.td3
def test_a_given_setting_wins_over_the_preset(cbrl, tmp_path):
    cbrl("goal", "--preset", "tuned", "--g", 2.2, *SMALL_OPTIONS, "--seed", 0, "--out", tmp_path)
    settings = read_yaml(tmp_path / "settings.yaml")
    assert (settings["g"], settings["steps"], settings["bypass_gain"]) == (2.2, 150, 4)


@pytest.mark.td3
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--g", "-1"], "g is -1"),
        (["--g", "2,2"], "valid number"),
        (["--g"], "at least one"),
        (["--actor", "mlp", "--g", "1", "2"], "g does nothing"),
        (["--actor", "random", "--lyapunov"], "needs a reservoir"),
        (["--change-at", "500", "--steps", "400"], "never move"),
        (["--batch-size", "128"], "larger than buffer_size"),
        (["--test-every", "1"], "raise test_every"),
        (["--buffer-size", "9000000", "--steps", "9000000"], "GB"),
        (["--device", "cuda"], "no CUDA device"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_no_folder(cbrl, tmp_path, monkeypatch, options, cause):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    status, printed = cbrl("goal", "--out", tmp_path / "out", *options)
    assert (status, len(printed.splitlines())) == (2, 1)
    assert cause in printed
    assert not (tmp_path / "out").exists()
