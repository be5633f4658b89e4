import numpy as np
import pytest
from sdf_text import box, link
from world_files import actor, at, room

from cbrl_ros.sim.drive import DriveSimulator
from cbrl_ros.sim.driven_robot import DrivenRobot
from cbrl_ros.worlds.batch import WorldBatch
from cbrl_ros.worlds.loading import load_world
from cbrl_ros.worlds.settings import WorldSettings

REST, FAR = np.zeros((1, 2)), np.full((1, 2), 99.0)
THERE_AND_BACK = [(0, 1, -1), (10, 1, 1), (20, 1, -1)]


@pytest.mark.parametrize(
    ("script", "places"),
    [
        ("", [0, 1, 0, -1, 0]),
        ("<loop>false</loop>", [0, 1, 0, -1, -1]),
        ("<delay_start>5</delay_start>", [-1, 0, 1, 0, -1]),
        ("<auto_start>false</auto_start>", [-1] * 5),
    ],
)
def test_an_actor_follows_its_script(build, burger, script, places):
    batch = WorldBatch(build(room(), actor(THERE_AND_BACK, script=script)), burger, [0])
    for y in places:
        batch.advance(5, FAR)
        assert batch.traffic.poses()[:2, 0, 0] == pytest.approx([1, y])


@pytest.mark.parametrize(
    ("content", "gap"), [("", 0.25), (link(box(0.4, 0.2, 1), part="visual"), 0.3)]
)
def test_an_actor_is_a_person_or_has_its_links_shapes_and_is_seen_and_hit(
    build, burger, content, gap
):
    walker = actor([(0, 1, -1), (2, 1, 0)], content, "<loop>false</loop>")
    simulator = DriveSimulator(build(room(), walker, start="0.5,0,0"), burger, [0])
    assert simulator.sense()[0, 0] == burger.sensor_reach
    for _ in range(10):
        simulator.step(REST)
    assert simulator.true_ranges()[0, 0] == pytest.approx(gap - burger.radius)
    for _ in range(10):
        simulator.step(REST + 0.2)
    assert simulator.touching[0]


def test_an_actors_own_pose_carries_its_path(build):
    [walker] = build(room(), actor(THERE_AND_BACK, at(0.5, 0, yaw=np.pi / 2))).moving
    assert walker.poses[0] == pytest.approx([1.5, 1, np.pi / 2])


def test_an_obstacle_that_walks_into_a_standing_robot_stops_and_then_turns_back(build, burger):
    simulator = DriveSimulator(build(room(), actor(THERE_AND_BACK), start="1,0,-90"), burger, [0])
    gaps = []
    for _ in range(40):
        simulator.step(REST)
        gaps.append(simulator.true_ranges()[0, 0])
        assert not simulator.touching[0]
    assert 0 < min(gaps) < 0.05
    assert gaps[-1] > 0.2


def test_no_robot_starts_on_an_actor(build, burger):
    starts = WorldBatch(build(room(2), actor([(0, 0, 0), (9, 0, 1)])), burger, range(50)).starts
    assert np.hypot(*starts[:, :2].T).min() > 0.25 + burger.radius


def test_the_rehearsal_robots_scanner_sees_an_actor_pass_while_it_stands(build, burger):
    robot = DrivenRobot(build(room(), actor(THERE_AND_BACK), start="0,0,0"), burger, 0)
    assert robot.beams(0, 0, 1)[0] > 1.9
    robot.advance_to(5)
    assert robot.beams(0, 0, 1)[0] == pytest.approx(0.78, abs=0.03)


@pytest.mark.parametrize("name", ["corridor_large", "generated"])
def test_added_obstacles_keep_to_the_floor_at_half_the_robots_speed(burger, name):
    batch = WorldBatch(load_world(name, burger, WorldSettings(moving_obstacles=3)), burger, [0, 1])
    places = []
    for _ in range(2000):
        batch.advance(0.2, FAR.repeat(2, axis=0))
        places.append(batch.traffic.poses()[:2].T)
    paths = np.array(places)
    speeds = np.linalg.norm(np.diff(paths, axis=0), axis=-1) / 0.2
    assert [np.median(speeds), speeds.max()] == pytest.approx([burger.driving_speed / 2] * 2)
    assert not np.allclose(paths[:, :, 0], paths[:, :, 1])
    for row, world in enumerate(batch.worlds):
        assert world.clearance(paths[:, :, row].reshape(-1, 2)).min() > 0
