from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cbrl_ros.control.actor import Actor
from cbrl_ros.control.critic import SOLVE_STEPS
from cbrl_ros.control.critic_output import CriticOutput
from cbrl_ros.control.mirror import mirror_matrix
from cbrl_ros.control.settings import LearnerSettings
from cbrl_ros.control.tuning import EsnTuning
from cbrl_ros.experiments.training import Job
from cbrl_ros.learning.exploration_schedule import ExplorationSchedule
from cbrl_ros.learning.q_function import QFunction
from cbrl_ros.robot.kinematics import wheels_of_action
from cbrl_ros.robot.profile import load_profile
from cbrl_ros.sim.sdf import load_world
from cbrl_ros.tasks.avoid import AvoidRules

KHEPERA = load_profile("khepera")
CORRIDOR = load_world("corridor")
NOWHERE = np.zeros((1, 3))


def fleet_of(seeds, **settings):
    return Job(CORRIDOR, KHEPERA, learner=LearnerSettings(**settings)).fleet(seeds)


def test_an_untrained_actor_does_the_same_whatever_the_sensors_say():
    def wheels_at(distance):
        fleet, ranges = fleet_of([0]), np.full((1, 8), 0.25)
        ranges[0, 1:3] = distance
        return [
            fleet.agent.actor.act(fleet.critic.observe(ranges, NOWHERE, None), ranges)
            for _ in "abc"
        ]

    assert np.array_equal(wheels_at(0.02), wheels_at(0.25))


def test_the_actor_acts_the_same_on_a_critic_output_that_was_sent_on_a_topic():
    fleet = fleet_of([0])
    fleet.run(200, 200)
    ranges = np.linspace(0.04, 0.25, 8)[None]
    output = fleet.critic.observe(ranges, NOWHERE, None)
    direct, remote = (Actor(KHEPERA, LearnerSettings(), [0], EsnTuning()) for _ in range(2))
    sent = CriticOutput.unpack(output.pack())
    assert np.array_equal(direct.act(output, ranges), remote.act(sent, ranges))


def test_a_frozen_critic_keeps_its_policy_and_does_not_explore():
    fleet = fleet_of([0])
    fleet.run(110, 110)
    before = fleet.agent.policies()[0].arrays
    (trace,) = fleet.run(100, 0)
    assert all(np.array_equal(v, before[k]) for k, v in fleet.agent.policies()[0].arrays.items())
    assert not trace.exploration.any()


@pytest.mark.parametrize("rule", ["lstd", "rls"])
@pytest.mark.parametrize("poison", [np.nan, 1e9])
def test_a_diverged_critic_stops_its_robot_and_falls_back(rule, poison):
    fleet = fleet_of([0, 1], rule=rule, neurons=24)
    fleet.run(5 * SOLVE_STEPS + 5, 1000)
    fleet.critic._readout.weights[0] = poison
    ranges = fleet.environment.simulator.sense()
    output = fleet.critic.observe(
        ranges, fleet.environment.simulator.odometry, fleet.environment.executed
    )
    assert output.faulty.tolist() == [1, 0]
    assert not fleet.agent.actor.act(output, ranges)[0].any()
    assert 0 < np.abs(fleet.agent.policies()[0].arrays["readout"]).max() < 1e3
    trace, _ = fleet.run(3 * SOLVE_STEPS, 1000)
    assert trace.value[1:].all()
    assert np.isfinite(fleet.agent.policies()[0].arrays["moments"]).all()


def test_one_surprise_passes_but_a_run_of_them_brings_exploration_back():
    schedule = ExplorationSchedule(np.ones(3), decay_steps=100)
    for _ in range(1000):
        schedule.update(np.zeros(3))
    assert (schedule.level < 0.001).all()
    for step in range(100):
        schedule.update(np.array([1.0, -(step == 99), -(step % 10 == 9)], dtype=float))
    relieved, once, often = schedule.level
    assert relieved < 0.001 < once < 0.15
    assert often > 0.9


@given(st.floats(-1, 0), st.floats(-0.4, 0.4))
def test_actions_within_the_wheels_limit_are_read_back_from_the_wheels(speed, turn):
    rules, actions = AvoidRules(KHEPERA), np.array([[speed, turn]])
    wheels = wheels_of_action(actions, rules.turn_share, KHEPERA.driving_speed)
    assert rules.actions(wheels) == pytest.approx(actions, abs=1e-9)


def test_a_sensor_is_mirrored_by_its_twin_or_between_its_neighbours():
    assert (np.arange(8) @ mirror_matrix(KHEPERA)).tolist() == [5, 4, 3, 2, 1, 0, 7, 6]
    assert (np.arange(7) @ mirror_matrix(load_profile("thymio"))).tolist() == [4, 3, 2, 1, 0, 6, 5]
    create3 = load_profile("create3")
    assert create3.bearings @ mirror_matrix(create3) == pytest.approx(-create3.bearings)
    one_sided = KHEPERA.changed(sensor_bearings=[60, 0], range_topics=["left", "front"])
    assert mirror_matrix(one_sided) is None


def test_a_resting_action_from_outside_steers_a_robot_that_expects_no_penalty():
    fleet, ranges = fleet_of([0, 1], exploration_gain=0), np.full((2, 8), 0.25)
    rest = np.array([[0.0, 0.2], [np.nan, np.nan]])
    for _ in range(5):
        output = fleet.critic.observe(ranges, np.zeros((2, 3)), None)
        wheels = fleet.agent.actor.act(output, ranges, rest)
    assert wheels == pytest.approx(np.array([[0.09, 0.21], [0.3, 0.3]]), abs=0.002)


def test_the_predictor_learns_the_ranges_that_come_a_delay_later():
    robots = Job(CORRIDOR, KHEPERA.changed(command_delay=0.3)).fleet([0, 1])
    predictor, step, seen = robots.critic.predictor, robots.critic.predictor.step, []

    def watched(ranges, learning):
        seen.append((ranges, step(ranges, learning)))
        return seen[-1][1]

    predictor.step = watched
    robots.run(700, 700)
    read, predicted = np.array(seen)[400:].transpose(1, 0, 2, 3)
    assert np.std(predicted[:-3] - read[3:]) < 0.8 * np.std(read[:-3] - read[3:])


def test_where_the_best_action_is_to_stand_chaos_soon_turns_the_robot():
    fleet, ranges = fleet_of([0]), np.full((1, 8), 0.25)
    output = fleet.critic.observe(ranges, NOWHERE, None)
    # One neuron, which follows the speed: the faster, the worse, and turning changes nothing.
    corner = QFunction(np.zeros((1, 1)), np.array([[[1.0], [0.0]]]), np.array([[-5.0, -9.0]]))
    output = replace(output, q_function=corner, exploration=np.zeros(1))
    wheels = np.vstack([fleet.agent.actor.act(output, ranges) for _ in range(20)])
    assert np.abs(wheels[2:10]).max() < 0.01
    assert np.abs(wheels[-5:]).min() > 0.2
    assert wheels[-5:].sum(axis=1) == pytest.approx(0)
