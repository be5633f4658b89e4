import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cbrl_ros.robot.guard import Guard, GuardSettings
from cbrl_ros.robot.profile import load_profile
from cbrl_ros.sim.drive import DriveSimulator
from cbrl_ros.sim.faults import Faults, FaultySimulator
from cbrl_ros.sim.sdf import load_world
from cbrl_ros.worlds.world import World, rectangle

WORLDS = {
    "khepera": "arena",
    "khepera4": "arena",
    "thymio": "arena",
    "epuck2": "corridor_small",
    "turtlebot3": "corridor_large",
    "create3": "corridor_large",
    "ros2_control": "corridor_large",
}
KHEPERA = load_profile("khepera")
OPEN = np.full((1, 8), KHEPERA.sensor_reach)
FORWARD = np.array([[9.0, 9.0]])
SIDES = [(1, 0), (-1, 0), (0, 1), (0, -1)]
WALL_AHEAD = rectangle(1.05, 0, 0.1, 5)  # its face is at x = 1


def drive(simulator, driver, steps, *, delay=0.0, loss=0.0, recover=True, **settings):
    """Gives poses, the least gap to an obstacle, wheel speeds and stops, each by step and robot."""
    profile, count = simulator.profile, len(simulator.pose)
    guard, random = Guard(profile, GuardSettings(**settings), count), np.random.default_rng(0)
    ranges, wheels, rows = simulator.sense(), np.zeros((count, 2)), []
    for step in range(steps):
        fresh = simulator.sense()
        if profile.too_near == "nothing_seen":
            fresh[fresh + profile.insets < profile.sensor_min_range] = profile.sensor_reach
        ranges = np.where(random.random((count, len(profile.range_topics))) < loss, ranges, fresh)
        executed = guard.step(ranges, driver(step), recover=recover)
        simulator.step(wheels, delay)
        wheels = np.where(random.random((count, 1)) < loss, wheels, executed.wheels)
        touched = simulator.touching
        simulator.step(wheels, profile.period - delay)
        gap = simulator.world.clearance(simulator.pose[:, :2]) - profile.radius
        gap[touched | simulator.touching] = 0
        rows.append((simulator.pose, gap, executed.wheels, executed.stopped))
    return [np.array(column) for column in zip(*rows, strict=True)]


def among(obstacles, profile, poses):
    room = [rectangle(3 * x, 3 * y, 0.1 + 6 * abs(y), 0.1 + 6 * abs(x)) for x, y in SIDES]
    simulator = DriveSimulator(World("test", (*room, *obstacles)), profile, range(len(poses)))
    simulator.pose = np.array(poses, dtype=float)
    return simulator


@pytest.mark.parametrize("robot", WORLDS)
def test_a_reckless_driver_touches_nothing_and_never_stays_stuck(robot):
    profile, random = load_profile(robot), np.random.default_rng(1)
    simulator = DriveSimulator(load_world(WORLDS[robot]), profile, range(12))
    turns = np.repeat(random.uniform(-0.4, 0.4, (200, 12, 1)), 8, axis=0)

    def driver(step):
        return profile.driving_speed * (0.9 + turns[step] * [-1, 1])

    steps = profile.steps_in(1.5)
    poses, gaps, _, stops = drive(simulator, driver, steps, delay=0.04, loss=0.02)
    assert stops.any(axis=0).all()
    assert gaps.min() > 0
    assert np.ptp(poses[steps // 2 :, :, :2], axis=0).max(axis=1).min() > profile.radius


@pytest.mark.parametrize("robot", WORLDS)
def test_it_stops_short_of_where_the_sensors_go_blind(robot):
    profile = load_profile(robot)
    start = 1 - profile.radius - 2 * profile.sensor_reach
    simulator = among([WALL_AHEAD], profile, [(start, 0, yaw) for yaw in (0, 0.3, -0.6)])
    _, gaps, _, stops = drive(simulator, lambda _: FORWARD, 80, delay=0.05, recover=False)
    assert stops.any(axis=0).all()
    assert gaps.min() > profile.blind_distance
    assert gaps[-1].max() < profile.penalty_distance


@pytest.mark.parametrize("robot", ["khepera", "thymio", "turtlebot3"])
def test_it_stops_in_reverse_too(robot):
    profile = load_profile(robot)
    simulator = among([WALL_AHEAD], profile, [(0.5, 0, np.pi)])
    _, gaps, _, stops = drive(simulator, lambda _: -FORWARD, 60, delay=0.05, recover=False)
    assert stops.any()
    assert profile.blind_distance < gaps.min() < profile.penalty_distance


def test_a_corner_between_two_sensors_is_not_hit():
    offsets = np.linspace(-0.06, 0.06, 25)
    for turn in np.radians([15, 30, 45, 60, 75]):
        box = rectangle(1.2, 0, 0.3, 0.3, turn)
        x, y = box[box[:, 0].argmin()]
        poses = [(x - 0.5 - lead, y + side, 0) for side in offsets for lead in (0, 0.01, 0.02)]
        simulator = among([box], KHEPERA, poses)
        _, gaps, _, _ = drive(simulator, lambda _: FORWARD, 25, delay=0.09, recover=False)
        assert gaps.min() > 0


def test_a_post_that_has_slipped_into_a_blind_side_is_remembered():
    profile = load_profile("thymio")
    post = rectangle(0, 0, 0.04, 0.04)
    poses = [(-0.4 + lead, -0.14, 0) for lead in np.linspace(0, 0.1, 12)]

    def pass_then_swerve(step):
        return profile.driving_speed * np.array([[1.0 if step < 20 else 0.4, 1.0]])

    _, gaps, _, stops = drive(among([post], profile, poses), pass_then_swerve, 45)
    assert stops.any()
    assert gaps.min() > 0.015


def reckless(simulator, steps, turn=0.0):
    """Gives the guard, whether any robot touched, and each one's stops."""
    guard = Guard(simulator.profile, GuardSettings(), len(simulator.pose))
    wanted = simulator.profile.driving_speed * np.tile([1 - turn, 1.0], (len(simulator.pose), 1))
    touched, stops = False, 0
    for _ in range(steps):
        executed = guard.step(simulator.sense(), wanted, simulator.odometry)
        simulator.step(executed.commands)
        touched, stops = touched | simulator.touching.any(), stops + executed.stopped
    return guard, touched, stops


@pytest.mark.parametrize("robot", WORLDS)
def test_a_reckless_driver_of_an_imperfect_robot_touches_nothing(robot):
    world, profile = load_world(WORLDS[robot]), load_profile(robot)
    simulator = FaultySimulator(world, profile, range(12), Faults(imperfect=True))
    _, touched, stops = reckless(simulator, profile.steps_in(0.7))
    assert stops.all() and not touched


def test_a_link_with_jitter_and_loss_ends_in_no_contact():
    profile = KHEPERA.changed(command_delay=0.1, delay_jitter=0.08, message_loss=0.03)
    simulator = FaultySimulator(load_world("corridor"), profile, range(8), Faults())
    _, touched, stops = reckless(simulator, 400)
    assert stops.all() and not touched


LONG = KHEPERA.changed(
    footprint=[[0.11, 0.05], [-0.04, 0.05], [-0.04, -0.05], [0.11, -0.05]],
    sensor_bearings=[90, 45, 0, 0, -45, -90],
    sensor_positions=[
        [0.09, 0.05],
        [0.11, 0.05],
        [0.11, 0.025],
        [0.11, -0.025],
        [0.11, -0.05],
        [0.09, -0.05],
    ],
    range_topics=list("abcdef"),
)


@pytest.mark.parametrize("turn", [0, 0.3])
def test_a_long_body_touches_nothing_and_does_not_stay_stuck(turn):
    simulator = FaultySimulator(load_world("corridor"), LONG, range(8), Faults())
    _, touched, stops = reckless(simulator, 400, turn)
    assert not touched and stops.min() > 3


def test_a_narrow_body_passes_a_gap_that_its_circle_would_not():
    posts = [rectangle(0, side * 0.16, 0.4, 0.1) for side in (1, -1)]
    scanner = {"range_type": "LaserScan", "range_topics": ["scan"], "sensor_width": 15}
    profile = LONG.changed(
        sensor_bearings=list(range(-135, 136, 15)), sensor_positions=[], wheel_noise=0, **scanner
    )
    simulator = among(posts, profile, [(-0.5, 0, 0)])
    _, touched, _ = reckless(simulator, 40)
    assert simulator.pose[0, 0] > 0.4 and not touched and LONG.body_diameter > 0.22


def test_a_beam_between_the_sectors_of_a_scan_stops_the_robot():
    profile = load_profile("turtlebot3").changed(sensor_width=5)
    ranges = np.full((1, 12), profile.sensor_reach)
    for beams, stops in ((np.empty((1, 0), complex), False), (np.array([[0.2 + 0.05j]]), True)):
        assert Guard(profile, GuardSettings()).step(ranges, FORWARD, beams=beams).stopped == stops


def test_a_pause_keeps_a_recovery_going():
    guard, wall = Guard(KHEPERA, GuardSettings()), np.where(np.arange(8) < 3, 0.04, OPEN)
    assert guard.step(wall, FORWARD).stopped[0]
    guard.pause()
    left, right = guard.step(wall, FORWARD).wheels[0]
    assert left > 0 > right


def test_with_no_rear_sensor_it_backs_only_over_ground_that_it_has_covered():
    profile = load_profile("create3")
    wall_behind = rectangle(1 - 0.11 - 2 * profile.radius - 0.05, 0, 0.1, 5)
    simulator = among([WALL_AHEAD, wall_behind], profile, [(1 - 0.1 - profile.radius, 0, 0)])
    poses, gaps, _, stops = drive(simulator, lambda _: FORWARD, 400)
    assert stops.any()
    assert gaps.min() > 0
    assert abs(poses[-1, 0, 1]) > 0.2


@pytest.mark.parametrize("robot", ["khepera", "thymio", "epuck2", "create3"])
def test_it_gets_out_of_a_corner_that_it_was_put_into(robot):
    profile = load_profile(robot)
    near = 1 - profile.radius - 0.2 * profile.penalty_distance
    poses = [(near, near, yaw) for yaw in np.radians([20, 45, 70])]
    simulator = among([WALL_AHEAD, rectangle(0, 1.05, 5, 0.1)], profile, poses)
    poses, _, _, _ = drive(simulator, lambda _: FORWARD, profile.steps_in(0.5))
    assert (np.linalg.norm(poses[..., :2] - near, axis=2).max(axis=0) > 2 * profile.radius).all()


@pytest.mark.parametrize("robot", ["khepera", "thymio", "turtlebot3"])
def test_it_creeps_along_a_passage_too_narrow_for_speed(robot):
    profile = load_profile(robot)
    width = profile.body_diameter + 1.7 * profile.penalty_distance
    poses = [(1 - width / 2, 0, yaw) for yaw in range(6)]
    simulator = among([WALL_AHEAD, rectangle(0.95 - width, 0, 0.1, 5)], profile, poses)
    poses, gaps, _, _ = drive(simulator, lambda _: FORWARD, profile.steps_in(0.7))
    assert gaps.min() > 0
    assert np.abs(poses[..., 1]).max(axis=0).min() > profile.body_diameter


def test_a_long_reaction_time_slows_the_robot_instead_of_blocking_it():
    simulator = among([WALL_AHEAD], KHEPERA, [(0.3, 0, 0)])
    _, _, wheels, stops = drive(simulator, lambda _: FORWARD, 20, reaction_time=1.5)
    assert not stops.any()
    assert 0.05 < wheels.max() < 0.15


def test_a_slower_sensor_makes_it_stop_earlier():
    def stops_at(profile):
        guard = Guard(profile, GuardSettings(stop_margin=0.05))
        for distance in np.arange(profile.sensor_reach, 0, -0.002):
            ranges = np.where(np.array(profile.sensor_bearings) == 0, distance, 9.0)[None]
            if guard.step(np.minimum(ranges, profile.sensor_reach), FORWARD).stopped[0]:
                return distance

    slow = load_profile("turtlebot3")
    assert stops_at(slow) > stops_at(slow.changed(sensor_rate=50)) + 0.02


speeds = st.floats(-10, 10) | st.sampled_from([np.nan, np.inf])


@given(st.lists(st.tuples(speeds, speeds), min_size=1, max_size=20), st.floats(0.05, 1))
def test_speed_and_acceleration_stay_within_their_limits(wishes, limit):
    profile = KHEPERA.changed(max_wheel_acceleration=0.8)
    guard, before = Guard(profile, GuardSettings(speed_limit=limit)), np.zeros(2)
    for wish in wishes:
        (wheels,) = guard.step(OPEN, np.array([wish])).wheels
        assert np.abs(wheels).max() <= limit * 0.3 + 1e-12
        assert np.abs(wheels - before).max() <= 0.08 + 1e-12 or not wheels.any()
        assert np.isfinite(wish).all() or not wheels.any()
        before = wheels


def test_an_invalid_range_gives_zero_but_is_no_stop_to_learn_from():
    guard, ranges = Guard(KHEPERA, GuardSettings()), OPEN.copy()
    assert guard.step(ranges, FORWARD).wheels.all()
    ranges[0, 6] = np.nan
    executed = guard.step(ranges, FORWARD)
    assert not executed.wheels.any() and executed.overridden[0] and not executed.stopped[0]
    assert guard.step(OPEN, FORWARD).wheels.all()


def test_it_turns_away_from_the_nearer_side_unless_halted_or_driven_by_hand():
    wall_on_left = np.array([[0.05, 0.04, 0.06, 0.2, 0.25, 0.25, 0.25, 0.25]])
    still = np.zeros((1, 2))
    guards = [Guard(KHEPERA, GuardSettings()) for _ in range(3)]
    assert all(guard.step(wall_on_left, FORWARD).stopped[0] for guard in guards)
    left, right = guards[0].step(wall_on_left, still).wheels[0]
    assert left > 0 > right
    guards[1].halt()
    assert not guards[1].step(wall_on_left, still).wheels.any()
    assert not guards[2].step(wall_on_left, still, recover=False).wheels.any()


def test_each_robot_is_guarded_as_if_it_were_alone():
    def path(seeds):
        simulator = DriveSimulator(load_world("arena"), KHEPERA, seeds)
        return drive(simulator, lambda _: FORWARD, 200)[0][:, 0]

    assert np.array_equal(path([3]), path([3, 4, 5]))


@pytest.mark.parametrize("yaw", [0, 0.3])
def test_a_body_with_corners_makes_room_for_its_turn(yaw):
    profile = load_profile("jackal")
    nose = 0.254 * np.cos(yaw) + 0.215 * np.sin(yaw)
    simulator = among([WALL_AHEAD], profile, [(0.95 - nose, 0, yaw)])
    _, touched, _ = reckless(simulator, 40)
    assert not touched and abs(simulator.pose[0, 1]) > 0.5


def test_a_dropout_is_no_echo_to_remember():
    profile = load_profile("create3").changed(range_dropout=0.2)
    _, _, stops = reckless(among([], profile, [(0, 0, 0)]), 60)
    assert not stops.any()
