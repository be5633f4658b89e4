import subprocess

import numpy as np
import pytest
from sdf_text import OFFICE, box, link, model, pose, world

from cbrl_ros.files import share_folder
from cbrl_ros.robot.profile import load_profile
from cbrl_ros.sim.gazebo.agreement import pose_errors, range_errors
from cbrl_ros.sim.gazebo.simulator import GazeboSimulator
from cbrl_ros.sim.sdf import load_scene

pytestmark = pytest.mark.gazebo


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
