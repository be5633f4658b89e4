import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cbrl_ros.errors import UserError
from cbrl_ros.robot.kinematics import advance_pose, twist_from_wheels, wheels_from_twist
from cbrl_ros.robot.profile import load_profile
from cbrl_ros.sim.drive import DriveSimulator
from cbrl_ros.sim.faults import Faults, FaultySimulator
from cbrl_ros.sim.scoring import contact_starts, net_speeds
from cbrl_ros.sim.sdf import load_world
from cbrl_ros.worlds.floor import Floor
from cbrl_ros.worlds.surroundings import Surroundings
from cbrl_ros.worlds.world import World, rectangle

EXACT = load_profile("khepera").changed(range_noise=0, wheel_noise=0)
SPEEDS = st.floats(-0.3, 0.3)
FORWARD = np.array([[0.3, 0.3]])


def facing_a_wall(distance, yaw=0.0, thickness=0.1):
    wall = rectangle(distance + thickness / 2, 0, thickness, 4)
    return World("wall", (wall,), start=np.array([0.0, 0.0, yaw]))


@given(SPEEDS, SPEEDS)
def test_one_long_arc_ends_where_many_short_ones_do(left, right):
    wheels, pose = np.array([left, right]), np.zeros(3)
    for _ in range(10):
        pose = advance_pose(pose, wheels, 0.088, 0.1)
    assert pose == pytest.approx(advance_pose(np.zeros(3), wheels, 0.088, 1.0), abs=1e-9)
    assert wheels_from_twist(*twist_from_wheels(wheels, 0.088), 0.088) == pytest.approx(wheels)


@given(st.floats(0.1, 0.25), st.floats(-np.pi, np.pi))
def test_ranges_to_a_wall_follow_the_cosine(distance, yaw):
    facing = np.cos(yaw + EXACT.bearings)
    expected = np.minimum(distance / np.maximum(facing, 1e-9) - EXACT.radius, EXACT.sensor_reach)
    ranges = DriveSimulator(facing_a_wall(distance, yaw), EXACT, [0]).sense()[0]
    assert ranges == pytest.approx(expected, abs=1e-6)


@given(st.floats(-np.pi, np.pi), st.floats(-0.25, 0.25))
def test_a_ray_ends_on_the_outline_of_a_cylinder(bearing, aside):
    centre = np.array([np.cos(bearing), np.sin(bearing)])
    world, angle = World("post", (), np.array([[*centre, 0.3]])), bearing + aside
    length = world.cast(np.zeros((1, 2)), np.array([[angle]]))[0, 0]
    end = length * np.array([np.cos(angle), np.sin(angle)])
    assert length < 1
    assert np.linalg.norm(end - centre) == pytest.approx(0.3)


@given(st.integers(0, 1000))
def test_the_surroundings_of_wandering_points_answer_as_the_whole_world_does(seed):
    random, sight = np.random.default_rng(seed), 0.4
    boxes = random.uniform([-4, -4, 0.05, 0.05, 0], [4, 4, 3, 0.2, 3], (30, 5))
    circles = random.uniform([-4, -4, 0.05], [4, 4, 1], (seed % 20, 3))
    world = World("clutter", tuple(rectangle(*box) for box in boxes), circles)
    surroundings = Surroundings(world.outlines, sight)
    for points in random.uniform(-3, 3, (2, 2)) + random.normal(0, 0.15, (30, 2, 2)).cumsum(axis=0):
        near, rays = surroundings.of(points), random.uniform(-np.pi, np.pi, (2, 16))
        assert near.edges.shape[2] < world.edges.shape[1]
        ours, whole = (np.c_[w.cast(points, rays), w.clearance(points)] for w in (near, world))
        assert np.array_equal(np.minimum(ours, sight), np.minimum(whole, sight))


def test_a_thin_wall_stops_a_fast_robot_while_its_odometry_counts_on():
    fast = EXACT.changed(max_wheel_speed=2)
    simulator = DriveSimulator(facing_a_wall(0.3, thickness=0.002), fast, [0])
    for _ in range(10):
        simulator.step(np.array([[2.0, 2.0]]))
    assert simulator.touching[0]
    assert simulator.pose[0, 0] <= 0.3 - fast.radius
    assert simulator.odometry[0, 0] == pytest.approx(2.0)


def test_the_corridor_has_its_three_square_metres_of_floor():
    floor = Floor(load_world("corridor"), EXACT.radius)
    assert floor.free_cells.sum() == 300
    assert floor.coverage(np.array([[0.75, 0.75], [0.76, 0.76], [0.0, 0.0]])) == 1 / 300


@pytest.mark.parametrize("name", ["corridor", "arena", "dead_end"])
def test_robots_start_clear_of_the_walls(name):
    world = load_world(name)
    starts = DriveSimulator(world, EXACT, range(30)).pose[:, :2]
    assert (world.clearance(starts) > 2 * EXACT.radius).all()
    assert ((starts > world.bounds[0]) & (starts < world.bounds[1])).all()


def test_a_world_too_narrow_for_the_robot_is_refused():
    with pytest.raises(UserError, match="no room"):
        Floor(load_world("corridor"), 0.3)


def test_circling_scores_no_net_speed_and_a_long_touch_is_one_contact():
    angles = np.arange(100) * 2 * np.pi / 30
    assert net_speeds(np.stack([np.cos(angles), np.sin(angles)], 1), 0.1) == pytest.approx(0)
    assert net_speeds(np.outer(np.arange(100), [0.03, 0.04]), 0.1) == pytest.approx(0.5)
    assert contact_starts(np.array([1, 1, 0, 1, 1, 1], dtype=bool)).sum() == 2


@pytest.mark.parametrize("steps", [2, 30, 31])
def test_a_run_of_at_most_one_window_has_its_own_net_speed(steps):
    speeds = net_speeds(np.outer(np.arange(steps), [0.03, 0.04]), 0.1)
    assert speeds.tolist() == pytest.approx([0.5])


def test_swapped_sensors_begin_at_their_minute_and_show_the_mirror_image():
    faults = Faults(fault="swapped_sensors", fault_minute=0.1 / 60)
    simulator = FaultySimulator(facing_a_wall(0.2, yaw=0.6), EXACT, [0], faults)
    mirrored = DriveSimulator(facing_a_wall(0.2, yaw=-0.6), EXACT, [0]).sense()
    assert simulator.sense() != pytest.approx(mirrored)
    assert simulator.sense() == pytest.approx(mirrored)


def test_a_stuck_sensor_and_dropouts_see_nothing():
    wall = facing_a_wall(0.2)
    stuck = FaultySimulator(wall, EXACT, [0], Faults(fault="stuck_sensor")).sense()[0]
    assert stuck[2] == EXACT.sensor_reach > stuck[3]
    ranges = FaultySimulator(wall, EXACT, range(500), Faults(dropout=0.3)).sense()
    assert (ranges[:, 2:4] == EXACT.sensor_reach).mean() == pytest.approx(0.3, abs=0.05)


def test_a_weak_wheel_bends_the_path_and_a_delay_ages_the_readings():
    weak = FaultySimulator(facing_a_wall(0.3), EXACT, [0], Faults(fault="slipping_wheel"))
    weak.sense()
    weak.step(FORWARD)
    assert weak.pose[0, 2] == pytest.approx(0.3 * 0.03 / EXACT.wheel_separation)
    late = FaultySimulator(facing_a_wall(0.3), EXACT, [0], Faults(sensor_delay=0.2))
    readings = []
    for _ in range(4):
        readings.append(late.sense()[0, 2])
        late.step(FORWARD)
    assert readings[0] == readings[2] > readings[3]
