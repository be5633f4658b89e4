import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cbrl_ros
from cbrl_ros.control.pilot import Pilot
from cbrl_ros.errors import UserError
from cbrl_ros.robot.kinematics import carried
from cbrl_ros.robot.profile import load_profile
from cbrl_ros.sim.random_goals import RandomGoals
from cbrl_ros.sim.sdf import load_world
from cbrl_ros.tasks.attempts import Route
from cbrl_ros.tasks.episodes import Ending, RobotState
from cbrl_ros.tasks.reach import Reach
from cbrl_ros.worlds.floor import Floor
from cbrl_ros.worlds.world import World, rectangle

KHEPERA = load_profile("khepera")
numbers = st.floats(-10, 10)
poses = st.tuples(numbers, numbers, numbers).map(np.array)


def room(length, width):
    walls = [rectangle(0, side * (width / 2 + 0.05), length + 0.2, 0.1) for side in (1, -1)]
    walls += [rectangle(side * (length / 2 + 0.05), 0, 0.1, width) for side in (1, -1)]
    return World("room", tuple(walls))


def task_in(world, seeds):
    return Reach(world).begin(seeds)


def score(world, baseline, goals=50, **settings):
    return cbrl_ros.evaluate(cbrl_ros.load(baseline), Reach(world, **settings), goals)


@given(st.tuples(numbers, numbers).map(np.array), poses, poses)
def test_a_goal_looks_the_same_from_the_robot_in_either_frame(goal, first, second):
    def seen(goal, pose):
        return Reach().observe(
            RobotState(np.ones((1, 8)), pose[None], np.zeros((1, 2)), None, None, goal[None])
        )

    moved = carried(goal, first, second)
    assert carried(moved, second, first) == pytest.approx(goal, abs=1e-9)
    if np.hypot(*(goal - first[:2])) > 1e-3:
        assert seen(moved, second) == pytest.approx(seen(goal, first), abs=1e-5)


def test_goals_lie_all_over_the_floor_and_never_in_a_box():
    world = load_world("arena")
    goals = RandomGoals(world, Floor(world, KHEPERA.radius), KHEPERA, seed=0)
    points = np.array([goals.draw(np.array([0.55, -0.55, 0])) for _ in range(400)])
    assert world.clearance(points).min() >= KHEPERA.body_diameter
    assert np.hypot(*(points - [0.55, -0.55]).T).min() >= 2 * KHEPERA.body_diameter
    assert (points.min(axis=0) < -0.58).all() and (points.max(axis=0) > 0.58).all()
    solid = World("", (*room(2, 2).polygons, rectangle(0, 0, 1, 1)))
    goals = RandomGoals(solid, Floor(solid, KHEPERA.radius), KHEPERA, seed=0)
    assert all(np.abs(goals.draw(np.array([0.75, 0, 0]))).max() > 0.5 for _ in range(100))


def test_a_world_with_no_room_for_goals_is_refused():
    with pytest.raises(UserError, match="no room for goals"):
        task_in(room(2, 0.2), [0])


def test_heading_straight_works_in_an_empty_room_and_is_stopped_among_boxes():
    empty = score(room(1.5, 1.5), "straight")
    boxes = score("arena", "straight")
    assert empty["goals"] == boxes["goals"] == 50
    assert empty["success"] > 0.85
    assert boxes["endings"]["guard_stop"] > 20


def test_the_seeker_steers_round_boxes():
    boxes = score("arena", "seeker")
    assert boxes["success"] > 0.8


@pytest.mark.parametrize("points", [[(1, 0)], [(1, 0), (1, 0.01)]])
def test_a_route_to_one_place_is_offered_until_it_is_taken_and_never_again(points):
    route, home = Route(points, 0.1), np.zeros(2)
    assert route.next_point(home)[0] == route.next_point(home)[0] == 1
    route.taken()
    assert route.next_point(home) is None


def test_a_route_repeats_but_leaves_out_the_point_where_the_robot_stands():
    route = Route([(1, 0), (0, 0)], 0.1)
    assert not route.drop()
    assert [route.next_point(np.array([x, 0]))[0] for x in (0, 1, 0, 0, 0)] == [1, 0, 1, 1, 1]
    assert route.drop() and route.next_point(np.ones(2)) is None


def test_an_arrival_by_odometry_alone_is_a_miss():
    endings = score(room(6, 6), "straight", fault="slipping_wheel")["endings"]
    assert endings["missed"] > endings["reached"]


def test_a_robot_that_stands_runs_out_of_time_which_is_not_terminal():
    task = task_in(room(1.5, 1.5), [0])
    outcomes = [task.step(np.array([[-1.0, 0.0]])) for _ in range(250)]
    assert [k for k, outcome in enumerate(outcomes) if outcome.truncated[0]] == [249]
    assert not any(outcome.terminated[0] for outcome in outcomes)
    assert task.endings[0] == Ending.TIMEOUT


def test_a_robot_meets_the_same_goals_whichever_others_run_beside_it():
    agent = cbrl_ros.load("straight").attach(Reach())
    [alone], [among] = agent.task.attempt(agent, 10, 4), agent.task.attempt(agent, 20, 3)
    for first, second in zip(alone, among[10:], strict=True):
        assert first.path == pytest.approx(second.path)


def test_the_route_leads_round_a_long_wall_that_stops_the_seeker():
    world = World("", (*room(2, 2).polygons, rectangle(0, 0.25, 0.05, 1.5)))
    assert score(world, "follower", 20, localiser=True)["success"] >= 0.95
    assert score(world, "seeker", 20, localiser=True)["success"] < 0.9


def test_the_route_leads_round_what_the_robot_bumps_into_but_cannot_see():
    walls, step = room(3, 3), rectangle(0, 0, 0.1, 0.3)
    world = World("", (*walls.polygons, step), start=np.array([-0.5, 0, 0]), visible=walls)
    agent = cbrl_ros.load("follower").attach(Reach(world, localiser=True))
    simulator, pilot = agent.task.begin([0]), Pilot(agent.frozen([0]))
    pilot.located, touched, ending = simulator.simulator.pose, False, Ending.NONE
    pilot.aim(np.array([1.0, 0]), simulator.state)
    while not pilot.idle:
        simulator.drive(pilot.wheels(simulator.state)[None])
        pilot.located, touched = (
            simulator.simulator.pose,
            touched or simulator.simulator.touching[0],
        )
        _, ending = pilot.close_step(simulator.state._replace(stopped=np.zeros(1, bool)))
    assert touched and ending == Ending.REACHED


def test_a_localiser_makes_up_for_a_slipping_wheel():
    endings = score(room(6, 6), "straight", 20, fault="slipping_wheel", localiser=True)["endings"]
    assert endings["missed"] == 0 < endings["reached"]


@pytest.mark.parametrize("localiser", [True, False])
def test_a_map_is_known_from_the_start(tmp_path, localiser):
    from PIL import Image

    Image.fromarray(np.where(np.eye(20, k=19) > 0, 0, 254).astype("u1")).save(tmp_path / "m.pgm")
    (tmp_path / "m.yaml").write_text(
        "image: m.pgm\nresolution: 0.1\norigin: [-1, -1, 0]\noccupied_thresh: 0.6\nfree_thresh: 0.2"
    )
    task = Reach(room(3, 3), map=str(tmp_path / "m.yaml"), localiser=localiser, start="-1,0,90")
    points = task.begin([0]).routes.navigators[0].memory.points
    assert points == pytest.approx([0.95 + 0.95j if localiser else 0.95 - 1.95j])
