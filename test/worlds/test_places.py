"""Starts, heights, notices and generated worlds."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sdf_text import box, cylinder, link, model
from world_files import at, mesh, room

import cbrl_ros
from cbrl_ros.cli.main import main
from cbrl_ros.errors import UserError
from cbrl_ros.files import shipped_names
from cbrl_ros.robot.profile import load_profile
from cbrl_ros.sim.drive import DriveSimulator
from cbrl_ros.worlds import outlines
from cbrl_ros.worlds.batch import WorldBatch
from cbrl_ros.worlds.floor import Floor
from cbrl_ros.worlds.loading import load_world
from cbrl_ros.worlds.notices import world_notices
from cbrl_ros.worlds.settings import WorldSettings
from cbrl_ros.worlds.world import World, rectangle

SHELF = model(link(box(0.4, 2, 0.4)), at(1, 0, 0.3), "shelf")
KERB = model(link(box(2, 0.1, 0.06)), at(0, 1, 0.03), "kerb")


def starts(world, profile):
    return WorldBatch(world, profile, range(50)).starts[:, :2]


def test_a_robot_starts_in_the_room_and_not_in_a_crate_or_outside_the_door(build, burger):
    places = starts(build(room(door=0.8), room(0.8, name="crate")), burger)
    assert (np.abs(places).max(axis=1) > 0.4).all()
    assert (np.abs(places) < 2).all()


def test_a_robot_starts_on_a_track_and_not_in_its_larger_infield(build, burger):
    places = starts(build(room(10), room(8, name="infield")), burger)
    assert (np.abs(places).max(axis=1) > 4).all()


def test_a_few_posts_in_the_open_are_an_open_world(build, burger):
    posts = build(*(model(link(cylinder(0.1, 1)), at(x, x * x), f"p{x}") for x in range(-1, 3)))
    assert (posts.clearance(starts(posts, burger)) > 2 * burger.radius).all()
    [notice] = world_notices(posts, burger)
    assert "The world is open" in notice


@pytest.mark.parametrize("robot", ["turtlebot3", "khepera"])
@pytest.mark.parametrize("parts", [room(door=1.5), SHELF + KERB])
def test_a_fence_is_seen_and_keeps_the_robot_in(build, robot, parts):
    profile = load_profile(robot)
    simulator = DriveSimulator(build(parts, fence=True), profile, range(20))
    for _ in range(profile.steps_in(0.5)):
        simulator.step(np.full((20, 2), 0.2))
    assert not simulator.floor.is_open
    assert simulator.touching.all()
    points, rays = simulator.pose[:, :2], np.tile(np.arange(7.0), (20, 1))
    assert np.isfinite(simulator.world.cast(points, rays)).all()


@pytest.mark.parametrize("start", ["1,-0.5,90", "1, -0.5, 90", "1 -0.5 90", (1, -0.5, 90)])
def test_a_chosen_start_is_in_metres_and_degrees(build, burger, start):
    world = build(room(), '<frame name="start"/>', start=start)
    assert DriveSimulator(world, burger, [3]).pose[0] == pytest.approx([1, -0.5, np.pi / 2])


@pytest.mark.parametrize("start", ["1,2", "1,5;2;0", "1,2,nan", "here", "1e300,0,0"])
def test_a_start_that_is_not_three_numbers_is_refused(start):
    with pytest.raises(UserError, match="X,Y,YAW"):
        WorldSettings.checked({"start": start})


@pytest.mark.parametrize("start", ["0,0,0", "1.05,0,0"])
def test_a_start_in_or_against_an_obstacle_is_refused(burger, start):
    with pytest.raises(UserError, match="touches an obstacle or is inside one"):
        starts(load_world("corridor_large", burger, WorldSettings(start=start)), burger)


@pytest.mark.parametrize(
    ("robot", "yaw", "seen", "stops_at"),
    [
        ("turtlebot3", 0, True, 0.8),
        ("turtlebot3", 90, False, 0.95),
        ("khepera", 0, False, None),
        ("khepera", 90, True, 0.95),
    ],
)
def test_sensors_see_at_their_height_and_the_body_hits_at_its_own(
    build, robot, yaw, seen, stops_at
):
    profile = load_profile(robot).model_copy(update={"wheel_noise": 0})
    simulator = DriveSimulator(build(SHELF, KERB, start=(0, 0, yaw)), profile, [0])
    nearest = np.inf
    for _ in range(profile.steps_in(0.25)):
        simulator.step(np.full((1, 2), 0.1))
        nearest = min(nearest, simulator.true_ranges()[0, np.abs(profile.bearings).argmin()])
    assert (nearest < 0.05) == seen
    reached = np.hypot(*simulator.pose[0, :2])
    assert reached == pytest.approx(stops_at - profile.radius if stops_at else 1.5, abs=0.021)


@pytest.mark.parametrize("name", shipped_names("worlds", ".sdf"))
def test_a_shipped_world_is_the_same_at_any_height(name, burger):
    tall = load_world(name, burger.changed(body_height=1.5, sensor_height=1.4))
    assert tall.visible is None
    assert np.array_equal(tall.edges, load_world(name).edges)


@pytest.mark.parametrize(
    ("name", "robot"),
    [("corridor", "khepera"), ("corridor_small", "epuck2"), ("corridor_large", "turtlebot3")],
)
def test_a_world_that_suits_its_robot_has_no_notice(name, robot):
    assert world_notices(load_world(name), load_profile(robot)) == []


def test_a_world_that_is_too_tight_says_so(build, burger):
    assert "too tight" in world_notices(load_world("corridor"), burger)[0]
    fence = [model(link(cylinder(0.02, 1)), at(-1, y * 0.24), f"p{y}") for y in range(-8, 9)]
    [notice] = world_notices(build(room(), *fence, start="-1.5,0,0"), burger)
    assert "fits into only 2" in notice
    with pytest.raises(UserError, match="no room"):
        starts(load_world("corridor_small"), burger)


def test_what_was_left_out_is_said_once(build, burger):
    chairs = [model(link(mesh(f"chair{n}.dae")), name=f"chair{n}") for n in range(85)]
    walls = [model(link(box(0.1, 0.1, 1)), at(1.8, 1.8), f"wall{n}") for n in range(85)]
    [notice] = world_notices(build(room(), *chairs, *walls), burger)
    assert notice.count("not found") == 1
    assert "chair2.dae and 82 more" in notice


def test_the_terminal_and_the_report_tell_of_an_open_world_that_was_left(tmp_path, build, capsys):
    path, out = str(build(room(door=1.5), KERB).path), tmp_path / "out"
    options = "--robot turtlebot3 --start 1.25,1.5,90 --seeds 0 --drive-minutes 0.2 --out"
    assert main(["evaluate", "braitenberg", path, *options.split(), str(out)]) == 0
    for text in ("".join(capsys.readouterr()), (out / "report.html").read_text()):
        for words in ("The world is open", "drove out of the world", "hit of kerb"):
            assert text.count(words) == 1
    assert json.loads((out / "summary.json").read_text())["runs"][0]["driving"]["left_world"]


@pytest.mark.parametrize("robot", shipped_names("config/robots", ".yaml"))
def test_a_generated_world_is_closed_and_all_of_it_can_be_reached(robot):
    profile = load_profile(robot)
    for floor in WorldBatch(load_world("generated"), profile, range(12)).floors:
        assert world_notices(floor.world, profile) == []
        assert floor.reachable_share > 0.9
        assert 10 < np.ptp(floor.world.bounds, axis=0).min() / profile.body_diameter < 100


@settings(max_examples=30, deadline=None)
@given(st.integers(0, 10**6), st.floats(-20, 20), st.floats(-20, 20))
def test_a_generated_world_is_built_around_a_chosen_start(burger, seed, x, y):
    world = load_world("generated", burger, WorldSettings(start=(x, y, 0)), seed)
    assert not Floor(world, burger.radius).is_open


def test_a_seed_has_its_own_generated_world_whichever_seeds_run_beside_it(burger):
    world = load_world("generated")
    many, one = (DriveSimulator(world, burger, seeds) for seeds in (range(6), [4]))
    assert len({each.edges.tobytes() for each in many.worlds.worlds}) == 6
    for _ in range(50):
        many.step(np.full((6, 2), 0.2))
        one.step(np.full((1, 2), 0.2))
        assert np.array_equal(many.sense()[4], one.sense()[0])


def test_each_episode_has_a_new_generated_world_with_its_goal_in_it(burger):
    robots = cbrl_ros.make("reach", world="generated", robot=burger).begin([0, 1])
    batch, seeds = robots.simulator.worlds, set()
    for _ in range(5):
        robots.restart(np.array([True, False]))
        seeds.add(batch.worlds[0].seed)
        assert batch.floors[0].coverage(robots.true_goal[:1]) > 0
        assert batch.worlds[0].clearance(robots.simulator.pose[:1, :2]) > burger.radius
    assert (len(seeds), batch.worlds[1].seed) == (5, 1)


@settings(deadline=None)
@given(st.integers(0, 1000))
def test_sorting_the_rays_changes_no_distance(seed):
    random = np.random.default_rng(seed)
    boxes = random.uniform([-4, -4, 0.05, 0.05, 0], [4, 4, 3, 0.2, 3], (30, 5))
    circles = random.uniform([-4, -4, 0.05], [4, 4, 1], (40, 3))
    world = World("clutter", (*(rectangle(*b) for b in boxes), rectangle(0, 0, 2, 2)), circles)
    points = np.vstack([random.uniform(-4, 4, (5, 2)), [[0, 0], [2, 1], [0, 1]]])
    angles = np.hstack([random.uniform(-50, 50, (8, 90)), [np.arange(8) * np.pi / 4] * 8])
    assert (len(circles) - outlines.SORTING_SHAPES) * angles.size > outlines.SORTING_PAIRS
    one_by_one = [world.cast(points, angles[:, [ray]]) for ray in range(angles.shape[1])]
    assert np.array_equal(world.cast(points, angles)[:7], np.hstack(one_by_one)[:7])
