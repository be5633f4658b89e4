"""How far Gazebo and the built-in simulator differ, without noise, for one world and robot."""

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.sim.drive import DriveSimulator
from cbrl_ros.sim.gazebo.simulator import GazeboSimulator

COMMAND_STEPS = 5
ROOM_M = 0.03


def range_errors(gazebo: GazeboSimulator, poses: int, seed: int = 0) -> Floats:
    """(poses, sensors), in metres; NaN where neither simulator's sensor sees anything."""
    builtin, random = _twin(gazebo), np.random.default_rng(seed)
    reach = gazebo.profile.sensor_reach
    errors = []
    for _ in range(poses):
        # A random drive from a start reaches the walls and the corners, which no start does.
        for _ in range(COMMAND_STEPS):
            builtin.step(_random_wheels(builtin, random), duration=1.0)
        gazebo.place(builtin.pose[0])
        ours, theirs = np.minimum([builtin.true_ranges()[0], gazebo.true_ranges()[0]], reach)
        errors.append(np.where(np.minimum(ours, theirs) < reach, np.abs(ours - theirs), np.nan))
    return np.array(errors)


def pose_errors(gazebo: GazeboSimulator, steps: int, seed: int = 0) -> Floats:
    """The distance between the two robots after each of the same commands, in metres."""
    builtin, random = _twin(gazebo), np.random.default_rng(seed)
    gazebo.place(builtin.pose[0])
    errors: list[float] = []
    while len(errors) < steps:
        wheels = _random_wheels(builtin, random)
        for _ in range(COMMAND_STEPS):
            before = builtin.pose
            builtin.step(wheels)
            # The commands keep off the walls, where one robot slides and the other sticks.
            room = builtin.world.clearance(builtin.pose[:, :2])[0] - builtin.profile.radius
            if builtin.touching[0] or room < ROOM_M:
                builtin.pose = before
                break
            gazebo.step(wheels)
            errors.append(float(np.linalg.norm((gazebo.pose - builtin.pose)[0, :2])))
    return np.array(errors[:steps])


def _twin(gazebo: GazeboSimulator) -> DriveSimulator:
    return DriveSimulator(gazebo.world, gazebo.profile.model_copy(update={"wheel_noise": 0}), [0])


def _random_wheels(simulator: DriveSimulator, random: np.random.Generator) -> Floats:
    return random.uniform(-0.6, 1, (1, 2)) * simulator.profile.max_wheel_speed
