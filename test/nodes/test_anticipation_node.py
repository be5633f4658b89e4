import json
import subprocess
import sys

import numpy as np
import pytest

from cbrl_ros.control.anticipation.settings import AnticipationSettings
from cbrl_ros.experiments.esn_paper.records import simulate
from cbrl_ros.robot.profile import load_profile
from cbrl_ros.sim.sdf import load_world

pytestmark = pytest.mark.ros


def anticipate(out, *arguments):
    command = [sys.executable, "-m", "cbrl_ros", "anticipate", "--out", out, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, timeout=600)


def results(out, *arguments):
    process = anticipate(out, *arguments)
    assert process.returncode == 0, process.stderr
    summary = json.loads((out / "summary.json").read_text())
    assert summary["complete"]
    return summary["runs"][0], np.genfromtxt(out / "steps.csv", delimiter=",", names=True)


@pytest.mark.parametrize("experiment", [1, 2])
def test_the_nodes_give_the_run_that_reproduce_gives(experiment, tmp_path):
    run, steps = results(tmp_path, "--experiment", experiment, "--episodes", 2, "--seed", 5)
    settings = AnticipationSettings(experiment=experiment, episodes=2)
    [record] = simulate(load_world("dead_end"), load_profile("khepera"), settings, [5])
    assert steps["value"].any()
    np.testing.assert_allclose(steps["value"], record.steps.value, atol=1e-3)
    np.testing.assert_allclose(steps["x_m"], record.steps.pose[:, 0], atol=1e-3)
    assert run["guard_stops"] == record.steps.stopped.sum()


@pytest.mark.gazebo
def test_in_gazebo_the_robot_drives_back_to_each_start(tmp_path):
    options = ("--sim", "gazebo", "--headless", "--no-record")
    run, steps = results(tmp_path, *options, "--experiment", 2, "--episodes", 1)
    starts = steps[np.diff(steps["episode"], prepend=0) > 0]
    assert starts["x_m"] == pytest.approx([-0.6, -1.0, -0.6], abs=0.05)
    assert run["contacts"] == 0


def test_on_a_robot_the_experiment_waits_to_be_armed_and_ends_standing(graph):
    from rehearsing import rehearsing

    from cbrl_ros.nodes.agents.anticipation import AnticipationNode
    from cbrl_ros.nodes.guard.node import GuardNode

    with rehearsing(graph, load_profile("khepera"), "dead_end", clock_speed=5) as robot:
        patient = {"disarm_on_clock_jump": False, "max_outage": 3600.0}
        graph.add(GuardNode, robot="khepera", use_sim_time=True, **patient)
        node = graph.add(AnticipationNode, use_sim_time=True, episodes=1)
        graph.until(lambda: len(robot.commands) > 10)
        assert not any(command.wheels.any() for command in robot.commands.copy())
        assert graph.call("guard/arm").success
        graph.until(lambda: node.finished and not robot.robot.wheels.any())
        assert node.experiment.episode[0] == 6
        assert not robot.trace().touching.any()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["--deploy"], "which robot"), (["--world", "arena"], "has no start")],
)
def test_a_mistake_is_named_and_claims_no_folder(cbrl, tmp_path, arguments, cause):
    status, printed = cbrl("anticipate", *arguments, "--out", tmp_path / "out")
    assert (status, cause in printed) == (2, True)
    assert not (tmp_path / "out").exists()
