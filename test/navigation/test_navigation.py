import subprocess
import sys
from concurrent.futures import Future
from itertools import pairwise

import numpy as np
import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cbrl_ros.navigation.background import BackgroundPlanner
from cbrl_ros.navigation.maps import map_points
from cbrl_ros.navigation.memory import ObstacleMemory
from cbrl_ros.navigation.navigator import NO_POINTS, Navigator
from cbrl_ros.navigation.planner import Clearances, plan
from cbrl_ros.robot.profile import load_profile

KHEPERA = load_profile("khepera")
SIZES = Clearances.of(KHEPERA)
NOTHING = np.full(8, KHEPERA.sensor_reach)
ECHO = np.where(np.arange(8) == 0, 0.1, NOTHING)  # on the left
places = st.builds(complex, st.floats(-1, 1), st.floats(-1, 1))


def wall(*corners):
    return np.concatenate([np.linspace(*ends, 200) for ends in pairwise(corners)])


def gap(points, obstacles):
    return np.abs(points[:, None] - obstacles).min()


def walk(navigator, place, steps=400):
    trail = [place]
    while abs(trail[-1] - navigator.goal) > 0.03 or not navigator.may_arrive:
        toward = navigator.next_point(trail[-1]) - trail[-1]
        trail.append(trail[-1] + 0.03 * toward / abs(toward))
        assert len(trail) < steps
    return np.array(trail)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(places, places, st.lists(places, max_size=5))
def test_a_route_joins_its_ends_in_small_steps_and_knows_its_clearance(start, goal, posts):
    posts = np.array(posts, complex)
    points, clearance = plan(posts, start, goal, NO_POINTS, SIZES)
    assert points[-1] == goal
    assert np.abs(np.diff(points, prepend=start)).max() < 2.2 * SIZES.spacing
    true = np.abs(points[:, None] - posts).min(axis=1, initial=np.inf)
    near = true < SIZES.wanted
    assert clearance[near] == pytest.approx(true[near], abs=1.5 * SIZES.spacing)


def test_it_leaves_a_dead_end_that_is_far_longer_than_the_way_to_the_goal():
    walls = wall(-3 + 0.3j, 0.2 + 0.3j, 0.2 - 0.3j, -3 - 0.3j)
    points = plan(walls, 0j, 0.5 + 0j, NO_POINTS, SIZES).points
    assert points.real.min() < -3
    assert gap(points, walls) > SIZES.least


def test_a_goal_that_is_walled_in_still_has_a_route():
    ring = 1 + 0.3 * np.exp(1j * np.linspace(0, 6.3, 200))
    assert plan(ring, 0j, 1 + 0j, NO_POINTS, SIZES).clearance.min() < SIZES.least / 2


def test_an_echo_is_kept_out_of_sight_and_forgotten_once_it_is_seen_through():
    memory = ObstacleMemory(KHEPERA, SIZES.spacing)
    for _ in range(3):
        memory.see(1 + 0j, 0.0, ECHO)
    memory.see(1 + 0j, 0.0, NOTHING)  # one reading may be wrong
    for _ in range(10):
        memory.see(1 + 0j, 0.0, NOTHING * np.nan)
        memory.see(5 + 0j, 0.0, NOTHING)
    assert memory.points == pytest.approx([1 + 0.165j])
    for _ in range(4):
        memory.see(1 + 0j, 0.0, NOTHING)
    assert not len(memory.points)


def test_a_map_takes_the_place_of_the_last_one_and_outlasts_what_was_seen():
    memory = ObstacleMemory(KHEPERA, SIZES.spacing)
    memory.see(0j, 0.0, ECHO)
    memory.set_map(np.array([7j]))
    memory.set_map(np.array([9j]))
    assert memory.points == pytest.approx([0.165j, 9j])
    memory.forget()
    assert memory.points == pytest.approx([9j])


def test_a_maps_cells_lie_where_its_origin_puts_them():
    occupied = np.zeros((5, 6), bool)
    occupied[1, 4] = True
    assert map_points(occupied, 0.1, np.array([1, 2, np.pi / 2])) == pytest.approx([0.85 + 2.45j])
    assert len(map_points(~np.zeros((5, 6), bool), 0.1, np.zeros(3))) == 18


@pytest.mark.parametrize("blocked", [False, True])
def test_a_path_that_ends_where_it_began_is_followed_all_the_way(blocked):
    navigator, square = Navigator(KHEPERA), np.array([0, 1.5, 1.5 + 1.5j, 1.5j])
    box = wall(0.7 - 0.1j, 0.7 + 0.1j) if blocked else np.array([9j])
    navigator.memory.set_map(box)
    navigator.memory.see(0.5 + 0j, 0.0, NOTHING * np.nan)
    navigator.head_for(0j, square)
    trail = walk(navigator, 0j)
    assert all(gap(trail, corner) < 0.15 for corner in square)
    assert gap(trail, box) > KHEPERA.radius


def test_it_keeps_to_its_old_route_while_a_new_one_is_being_planned():
    asked = []
    navigator = Navigator(KHEPERA, lambda *q: asked.append((q, Future())) or asked[-1][1])
    navigator.head_for(2 + 0j)
    assert np.isnan(navigator.next_point(0j))
    asked[0][1].set_result(plan(*asked[0][0]))
    assert all(navigator.next_point(0j).real > 0.3 for _ in range(100))
    assert len(asked) == 2


def test_the_background_planner_gives_the_same_route():
    question, planner = (
        (wall(0.5 - 1j, 0.5 + 1j), 0j, 1 + 0j, NO_POINTS, SIZES),
        BackgroundPlanner(),
    )
    np.testing.assert_array_equal(planner(*question).result().points, plan(*question).points)
    planner.close()


def test_the_background_planner_ends_with_a_node_that_is_killed():
    script = (
        "from cbrl_ros.navigation.background import BackgroundPlanner as P\n"
        "planner = P(); print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as node:
        node.stdout.readline()
        assert len(psutil.Process(node.pid).children()) == 1
        node.kill()
        assert node.stderr.read() == b""  # which ends only when the planner has let go of it
