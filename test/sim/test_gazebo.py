import subprocess

import numpy as np
import pytest
from sdf_text import OFFICE, box, link, model, pose, world
from world_files import actor, at, block, collada, mesh, polyline, room, write_map

from cbrl_ros.files import share_folder
from cbrl_ros.robot.profile import load_profile
from cbrl_ros.sim.gazebo.agreement import pose_errors, range_errors
from cbrl_ros.sim.gazebo.simulator import GazeboSimulator
from cbrl_ros.sim.sdf import load_scene
from cbrl_ros.worlds.settings import WorldSettings

pytestmark = pytest.mark.gazebo

SINGLE_RAYS = load_profile("turtlebot3").model_copy(update={"sensor_width": 0, "sensor_reach": 3})
NORMALS = {"stl": {}, "obj": {"include_normals": True}, "glb": {"include_normals": True}}


def drive(gazebo, left, right, steps):
    for _ in range(steps):
        gazebo.step(np.array([[left, right]]))


@pytest.mark.parametrize("path", sorted((share_folder() / "worlds").glob("*.sdf")), ids=str)
def test_a_shipped_world_is_valid_sdf(path):
    checked = subprocess.run(["gz", "sdf", "--check", path], capture_output=True, text=True)
    assert checked.stdout.strip() == "Valid.", checked.stderr


@pytest.mark.parametrize(
    ("name", "robot"), [("arena", "khepera"), (OFFICE, "khepera"), ("corridor_small", "epuck2")]
)
def test_the_two_simulators_agree(name, robot):
    with GazeboSimulator(load_scene(name), load_profile(robot)) as gazebo:
        ranges = range_errors(gazebo, poses=25)
        poses = pose_errors(gazebo, steps=100)
    assert np.isfinite(ranges).sum() > 25
    assert np.nanmax(ranges) < 0.010
    assert poses.max() < 0.020


def test_sensors_see_a_wall_that_the_robot_is_pushing():
    start = np.array([0.8, 0, 0])
    with GazeboSimulator(load_scene("dead_end"), load_profile("khepera"), start=start) as gazebo:
        drive(gazebo, 0.3, 0.3, steps=3)
        assert not gazebo.touching[0]
        assert gazebo.odometry[0] == pytest.approx([0.09, 0, 0], abs=0.005)
        drive(gazebo, 0.3, 0.3, steps=20)
        assert gazebo.touching[0]
        assert gazebo.pose[0, 0] == pytest.approx(1 - 0.065, abs=0.002)
        assert gazebo.true_ranges()[0, 2:4] == pytest.approx(0.001, abs=0.002)


def test_a_footprint_with_a_scanner_and_unequal_wheels_sees_drifts_and_hits(tmp_path):
    jackal = load_profile("jackal").changed(wheel_radius_scales=(1.01, 0.99))
    (tmp_path / "room.sdf").write_text(world(room()))
    with GazeboSimulator(load_scene(tmp_path / "room.sdf", jackal), jackal) as gazebo:
        assert np.nanmedian(range_errors(gazebo, poses=3)) < 0.01
        gazebo.place(np.zeros(3))
        yaw = gazebo.odometry[0, 2]
        drive(gazebo, 1, 1, steps=10)
        assert gazebo.odometry[0, 2] == pytest.approx(yaw, abs=0.005)
        assert gazebo.pose[0, 2] == pytest.approx(-0.02 / 0.43, abs=0.01)
        assert not gazebo.touching[0]
        drive(gazebo, 0.5, 0.5, steps=25)
        assert gazebo.touching[0]
        assert gazebo.true_ranges().min() == pytest.approx(0, abs=0.02)


def test_walls_that_were_copied_with_their_names_all_stand(tmp_path):
    walls = [model(link(box(0.1)), pose(x, 0, 0, 0, 0, 0)) for x in (0.2, -0.2)]
    (tmp_path / "two.sdf").write_text(world(*walls).replace(' name="part"', ""))
    scene = load_scene(tmp_path / "two.sdf")
    with GazeboSimulator(scene, load_profile("khepera"), start=np.zeros(3)) as gazebo:
        assert gazebo.true_ranges()[0, [2, 7]] == pytest.approx(0.0873, abs=0.001)


def test_a_mesh_in_a_file_from_gazebo_classic_is_seen_and_hit(tmp_path):
    folder = tmp_path / "my wörld"
    folder.mkdir()
    corners = "v 0.3 -1 0\nv 0.3 1 0\nv 0.3 0 1\nv 1 0 0\nvn 0 0 1\n"
    faces = ("1 3 2", "1 2 4", "2 3 4", "3 1 4")
    lines = ["f " + " ".join(f"{corner}//1" for corner in face.split()) for face in faces]
    (folder / "rock.obj").write_text(corners + "\n".join(lines) + "\n")
    rock = model(link("<mesh><uri>rock.obj</uri></mesh>"), name="rock")
    text = world(rock, model(link(box()), pose(-1, 0, 0, 0, 0, 0)))
    (folder / "rock.world").write_text(text.replace("1.9", "1.6"))
    scene = load_scene(folder / "rock.world")
    with GazeboSimulator(scene, load_profile("khepera"), start=np.zeros(3)) as gazebo:
        assert gazebo.true_ranges()[0, 2] == pytest.approx(0.2396, abs=0.002)
        drive(gazebo, 0.1, 0.1, steps=30)
        assert gazebo.touching[0]
        assert gazebo.pose[0, 0] == pytest.approx(0.3 - 0.065, abs=0.005)


def assert_ranges_agree(scene, profile):
    with GazeboSimulator(scene, profile) as gazebo:
        errors = range_errors(gazebo, poses=15)
    seen = errors[np.isfinite(errors)]
    assert len(seen) > 60
    assert (seen < 0.010).mean() > 0.97


def test_the_simulators_agree_on_meshes_polylines_heights_and_a_fence(tmp_path):
    post = block((0.3, 0.5, 0.9))
    for name in ("post.stl", "post.obj", "post.glb"):
        post.copy().apply_translation((0.1, 0, 0.2)).export(tmp_path / name, **NORMALS[name[-3:]])
    nodes = {"a": (block((20, 40, 70)), (10, 0, 0)), "b": (block((30, 10, 50)), (0, 60, 0))}
    (tmp_path / "posts.dae").write_text(collada(nodes, meter=0.01, up="Y_UP"))
    shapes = [mesh(name) for name in ("post.stl", "post.obj", "post.glb", "posts.dae")]
    shapes += [polyline([(0, 0), (0.5, 0), (0.1, 0.1), (0, 0.5)]), box(0.5, 0.5, 0.1)]
    places = [(x, y) for x in (-1.2, 0, 1.2) for y in (-1, 0.8)]
    parts = [model(link(s), at(*p, yaw=0.3), f"m{p}") for s, p in zip(shapes, places, strict=True)]
    (tmp_path / "room.sdf").write_text(world(room(door=1.5), *parts))
    fenced = load_scene(tmp_path / "room.sdf", settings=WorldSettings(fence=True))
    assert_ranges_agree(fenced, SINGLE_RAYS)


def test_a_map_and_a_generated_world_run_in_gazebo(tmp_path):
    assert_ranges_agree(load_scene(write_map(tmp_path, origin=[1, 2, 0.5])), SINGLE_RAYS)
    assert_ranges_agree(load_scene("generated"), SINGLE_RAYS)


def test_an_actor_walks_up_to_the_robot_in_gazebo_and_can_be_hit(tmp_path):
    walker = actor([(0, 1.5, 0), (6, 0.6, 0)], script="<loop>false</loop>")
    (tmp_path / "room.sdf").write_text(world(room(), walker))
    scene = load_scene(tmp_path / "room.sdf")
    with GazeboSimulator(scene, SINGLE_RAYS, start=np.zeros(3)) as gazebo:
        drive(gazebo, 0, 0, steps=30)
        assert gazebo.true_ranges()[0, 0] == pytest.approx(0.35 - SINGLE_RAYS.radius, abs=0.005)
        drive(gazebo, 0.2, 0.2, steps=10)
        assert gazebo.touching[0]
