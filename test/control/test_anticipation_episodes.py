from dataclasses import replace

import numpy as np
import pytest

from cbrl_ros.control.anticipation.critic import (
    CriticInput,
    PaperCritic,
    Transition,
    draw_reservoir,
)
from cbrl_ros.control.anticipation.episodes import Phase
from cbrl_ros.control.anticipation.experiments import make_experiment, next_action
from cbrl_ros.control.anticipation.settings import AnticipationSettings
from cbrl_ros.experiments.esn_paper.records import drive
from cbrl_ros.robot.profile import load_profile
from cbrl_ros.sim.drive import DriveSimulator
from cbrl_ros.sim.sdf import load_world
from cbrl_ros.worlds.world import World, rectangle

PAPER = AnticipationSettings()


def placed(start, world=None, seeds=(0,), **settings):
    profile = load_profile("khepera")
    world = replace(world or load_world("dead_end"), start=np.array(start, float))
    return make_experiment(profile, PAPER.changed(**settings), seeds), DriveSimulator(
        world, profile, seeds
    )


def test_the_reservoir_is_the_papers():
    reservoir = draw_reservoir(PAPER, range(200), sensors=8)
    assert reservoir.sensory.shape == (200, 10, 6)
    assert np.abs(np.linalg.eigvals(reservoir.recurrent)).max(axis=1) == pytest.approx(0.6)
    assert (reservoir.recurrent != 0).mean() == pytest.approx(0.2, abs=0.02)
    assert reservoir.sensory[:, :2].std() == pytest.approx(3**-0.5, rel=0.05)


@pytest.mark.parametrize("rule", ["lstd", "rls"])
def test_under_a_steady_penalty_the_critic_finds_the_geometric_sum(rule):
    critic = PaperCritic(draw_reservoir(PAPER, [0], 8), PAPER.changed(rule=rule), memory=0.7)
    critic_input = CriticInput(np.zeros((1, 2)), np.zeros((1, 8)), np.zeros((1, 2)))
    for step in range(600):
        transition = Transition(*map(np.array, ([step > 20], [-1.0], [0.5], [step % 30 == 0])))
        value, _ = critic.step(critic_input, transition)
    assert value == pytest.approx(-2, rel=0.01)


def test_the_printed_actor_goes_down_the_value_and_the_mended_one_steers_up_it():
    action, slope = np.full((2, 2), 0.5), np.array([[0.01, 0.03]] * 2)
    value = np.array([-2.0, -0.1])
    assert (next_action(PAPER.changed(actor="printed"), action, value, slope) < 0.5).all()
    alarmed, calm = next_action(PAPER, action, value, slope)
    assert alarmed[1] > alarmed[0]
    assert alarmed.mean() == pytest.approx(0.5)
    assert calm.tolist() == [0.5, 0.5]


def test_a_robot_set_down_askew_with_a_weak_wheel_and_old_odometry_drives_back_to_each_start():
    experiment, simulator = placed([-0.6, 0.04, 0.12], seeds=range(4), experiment=2, episodes=6)
    simulator.traction, simulator.odometry = np.array([1, 0.99]), np.tile([5.0, -3, 2], (4, 1))
    errors, before = [], np.full(4, -1)
    for moment in drive(experiment, simulator):
        assert not simulator.touching.any()
        for seed in np.flatnonzero(moment.episode > before):
            gap = (0.6, 1.0)[moment.episode[seed] % 2]
            errors.append(simulator.pose[seed] - [1 - 0.065 - gap, 0, 0])
        before = moment.episode
    assert len(errors) == 4 * 8
    assert (np.abs(errors) < [0.04, 0.03, 0.2]).all()


def test_a_robot_that_begins_too_near_the_wall_never_reverses():
    experiment, simulator = placed([0.3, 0, 0], experiment=2)
    assert min(moment.wheels.sum() for moment in drive(experiment, simulator)) >= 0
    assert "1.15 m" in experiment.problem()


def test_a_robot_that_meets_no_wall_stops():
    experiment, simulator = placed([0, 0, 0], World("far", (rectangle(5, 0, 0.1, 1),)))
    *_, last = drive(experiment, simulator)
    assert not last.wheels.any()
    assert simulator.pose[0, 0] < 2.6
    assert "no wall" in experiment.problem()


def test_a_robot_whose_way_back_is_shut_gives_up():
    experiment, simulator = placed([-0.5, 0, 0], experiment=2)
    shut = replace(simulator.world, polygons=(*simulator.world.polygons, rectangle(0.4, 0, 0.1, 1)))
    for _ in drive(experiment, simulator):
        if experiment.stage[0] == Phase.REVERSE:
            simulator.world = shut
    assert "could not get back" in experiment.problem()
