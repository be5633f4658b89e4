import numpy as np
import pytest

import cbrl_ros
from cbrl_ros.control.pilot import Pilot
from cbrl_ros.robot.kinematics import advance_pose
from cbrl_ros.tasks.episodes import Ending, RobotState

NO = np.zeros(1, bool)
AT_HOME = RobotState(np.full((1, 8), 0.25), np.zeros((1, 3)), np.zeros((1, 2)), NO, NO, None)


def aimed(act=None, **options):
    agent = cbrl_ros.load("straight").attach(cbrl_ros.make("reach"))
    agent.act = act or agent.act
    pilot = Pilot(agent, **options)
    pilot.aim(np.array([1.0, 0.0]), AT_HOME)
    return pilot


def step(pilot, now=AT_HOME, stopped=False, **changes):
    now = now._replace(stopped=np.array([stopped]))
    return pilot.close_step(now, **changes)[1], pilot.wheels(now)


def test_it_drives_until_it_arrives_and_then_stands():
    pilot = aimed()
    assert step(pilot)[1] == pytest.approx([0.3, 0.3])
    there = AT_HOME._replace(pose=np.array([[0.97, 0, 0]]))
    ending, wheels = step(pilot, there)
    assert ending == Ending.REACHED and not wheels.any()
    assert not step(pilot)[1].any()


def test_a_goal_outlasts_a_hiccup_but_not_a_hold():
    pilot = aimed()
    for driven in [*[False] * 5, True, *[False] * 9]:
        assert step(pilot, driven=driven)[0] == Ending.NONE
    assert Ending.GIVEN_UP in [step(pilot, driven=False)[0] for _ in range(2)]
    assert not step(pilot)[1].any()


def test_after_guard_stops_it_tries_on_until_its_time_is_up():
    pilot = aimed()
    moving = [step(pilot, stopped=True)[1].any() for _ in range(251)]
    assert moving == [*[True] * 249, False, False]
    assert not step(aimed(persists=False), stopped=True)[1].any()


def test_a_jump_in_the_odometry_drops_the_goal_even_if_it_lands_on_it():
    pilot = aimed()
    step(pilot)
    ending, wheels = step(pilot, AT_HOME._replace(pose=np.array([[1.0, 0, 0]])), jumped=True)
    assert ending == Ending.ODOMETRY_JUMP and not wheels.any()


def test_an_invalid_range_never_reaches_the_policy():
    pilot = aimed(lambda seen: pytest.fail("the policy was asked"))
    assert not step(pilot, AT_HOME._replace(ranges=np.full((1, 8), np.nan)))[1].any()


@pytest.mark.parametrize("heading", [-3.0, 0.5, 2.0])
def test_it_turns_on_the_spot_to_the_goals_heading(heading):
    pilot, now = aimed(), AT_HOME
    pilot.aim(np.array([0.3, 0.0]), now, heading)
    while not pilot.idle:
        ending, wheels = step(pilot, now)
        now = now._replace(
            pose=advance_pose(now.pose, wheels[None], 0.088, 0.1), wheels=wheels[None]
        )
    assert ending == Ending.REACHED
    assert now.pose[0] == pytest.approx([0.3, 0, heading], abs=0.1)


def test_the_goal_moves_with_a_localisers_correction():
    pilot = aimed()
    pilot.located = np.array([[5.0, 0, 0]])
    pilot.aim(np.array([1.0, 0.0]), AT_HOME)
    pilot.located = np.array([[5.0, 0.2, 0]])
    step(pilot)
    assert pilot.goal == pytest.approx([1, -0.2])


def test_a_cancel_stops_it_at_once():
    ending, wheels = step(aimed(), cancel=True)
    assert ending == Ending.CANCELLED and not wheels.any()
