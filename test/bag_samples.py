"""Bags as other people's robots write them, made with the rosbags and mcap libraries."""

import math
from itertools import count
from typing import NamedTuple

import numpy as np
from mcap.writer import Writer as McapWriter
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from cbrl_ros.bags.messages import RANGE, SCAN, encode, typestore
from cbrl_ros.control.braitenberg import Braitenberg
from cbrl_ros.control.controllers import esn_agent
from cbrl_ros.control.settings import LearnerSettings
from cbrl_ros.robot.guard import Guard, GuardSettings
from cbrl_ros.robot.kinematics import advance_pose, twist_from_wheels, wheels_from_twist
from cbrl_ros.robot.motion import COMMAND_TYPES, ODOMETRY_TYPE
from cbrl_ros.robot.profile import load_profile
from cbrl_ros.sim.drive import DriveSimulator
from cbrl_ros.sim.sdf import load_world

EPOCH = 1_700_000_000.0
TWIST = COMMAND_TYPES["twist"]


class Sample(NamedTuple):
    topic: str
    type: str
    seconds: float
    data: bytes

    @property
    def ns(self):
        return round(self.seconds * 1000) * 10**6


def part(name, *fields):
    return typestore().types[name.replace("/", "/msg/")](*fields)


def header(stamp):
    time = part("builtin_interfaces/Time", *divmod(round(stamp * 1000) * 10**6, 10**9))
    return part("std_msgs/Header", time, "frame")


def motion(speed, turn_rate):
    linear, angular = (speed, 0.0, 0.0), (0.0, 0.0, turn_rate)
    return part("geometry_msgs/Vector3", *linear), part("geometry_msgs/Vector3", *angular)


def twist(speed, turn_rate=0.0):
    linear, angular = motion(speed, turn_rate)
    return encode(TWIST, linear=linear, angular=angular)


def odometry(stamp, x, y=0.0, yaw=0.0, speed=0.0, turn_rate=0.0):
    facing = part("geometry_msgs/Quaternion", 0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2))
    pose = part("geometry_msgs/Pose", part("geometry_msgs/Point", x, y, 0.0), facing)
    moving = part("geometry_msgs/Twist", *motion(speed, turn_rate))
    return encode(
        ODOMETRY_TYPE,
        header=header(stamp),
        child_frame_id="base_link",
        pose=part("geometry_msgs/PoseWithCovariance", pose, np.zeros(36)),
        twist=part("geometry_msgs/TwistWithCovariance", moving, np.zeros(36)),
    )


def one_range(stamp, reading, low=0.0, high=0.25):
    limits = {"min_range": low, "max_range": high, "range": reading, "variance": 0.0}
    return encode(RANGE, header=header(stamp), radiation_type=1, field_of_view=0.1, **limits)


def scan(stamp, readings):
    step = math.tau / len(readings)
    return encode(
        SCAN,
        header=header(stamp),
        **{"angle_min": 0.0, "angle_max": math.tau - step, "angle_increment": step},
        **{"time_increment": 0.0, "scan_time": 0.1, "range_min": 0.12, "range_max": 3.5},
        ranges=np.array(readings, np.float32),
        intensities=np.zeros(0, np.float32),
    )


def straight_drive(prefix="", start=EPOCH, stamp=lambda seconds: seconds - 0.02):
    """10 s and 2 m. At 5 s, something is 0.25 m to the left; 0 and NaN are no readings."""
    samples = []
    for step in range(101):
        now = start + step / 10
        beams = [2.0, 0.25 + abs(step - 50) / 50, math.nan, 0.0]
        samples += [
            Sample(
                f"{prefix}/odom", ODOMETRY_TYPE, now, odometry(stamp(now), step / 50, speed=0.2)
            ),
            Sample(f"{prefix}/scan", SCAN, now, scan(stamp(now), beams)),
            Sample(f"{prefix}/cmd_vel", TWIST, now, twist(0.2)),
        ]
    return samples


def room_drive(scanner=lambda beams: beams, turn_at=0.3, seconds=30, reported=1.0):
    """A scanner robot in a 2 m room. `reported` scales the speeds in its odometry and commands."""
    samples, pose, angles = [], np.array([0, 0, 0.4]), np.radians(np.arange(0, 360, 5))
    for step in range(round(10 * seconds)):
        now, rays = EPOCH + step / 10, np.exp(1j * (pose[2] + angles))
        rays = np.array([rays.real, rays.imag])
        beams = ((np.sign(rays) - pose[:2, None]) / rays).min(axis=0)
        speeds = np.array([0.15, 0] if np.roll(beams, 10)[:21].min() > turn_at else [0, 1.2])
        samples += [
            Sample("/scan", SCAN, now, scan(now, scanner(beams))),
            Sample("/odom", ODOMETRY_TYPE, now, odometry(now, *pose, *reported * speeds)),
            Sample("/cmd_vel", TWIST, now, twist(*reported * speeds)),
        ]
        pose = advance_pose(pose, wheels_from_twist(*speeds, 1.0), 1.0, 0.1)
    return samples


def explorer(simulator, seed):
    """The learner and its guard."""
    agent = esn_agent("", simulator.profile, LearnerSettings(), [seed])
    guard = Guard(simulator.profile, GuardSettings())
    executed = None

    def drive(ranges):
        nonlocal executed
        outlook = agent.critic.observe(ranges, simulator.odometry, executed)
        executed = guard.step(ranges, agent.actor.act(outlook, ranges))
        return executed.wheels

    return drive


def keyboard(simulator, seed):
    """A script in place of a careless person: few speeds, late reactions, whims, and no guard."""
    random, avoider = np.random.default_rng(seed), Braitenberg(simulator.profile)
    steps, whim, wheels = count(), 0, None

    def drive(ranges):
        nonlocal whim, wheels
        if random.random() < 0.08:
            whim = random.choice([-1, 0, 0, 1])
        if next(steps) % 3 == 0:
            away, ahead = np.diff(avoider.act(None, ranges)).item(), ranges[0, 1:5].min()
            turn = 0.06 * (math.copysign(1, away) if ahead < 0.13 or abs(away) > 0.14 else whim)
            speed = -0.1 if ahead < 0.03 else 0.0 if ahead < 0.07 else 0.18
            wheels = np.array([[speed - turn, speed + turn]])
        return wheels

    return drive


def corridor_drive(driver, minutes, seed=1000, slowness=1.0):
    """A khepera's own topics, from a simulator that may run slow."""
    profile = load_profile("khepera")
    simulator = DriveSimulator(load_world("corridor"), profile, [seed])
    samples, drive = [], driver(simulator, seed)
    for step in range(profile.steps_in(minutes)):
        stamp, now = 1 + step * profile.period, EPOCH + step * profile.period * slowness
        ranges = simulator.sense()
        wheels = drive(ranges)
        speeds = twist_from_wheels(wheels[0], profile.wheel_separation)
        for topic, reading in zip(profile.range_topics, ranges[0], strict=True):
            samples.append(Sample(f"/{topic}", RANGE, now, one_range(stamp, reading)))
        samples += [
            Sample("/odom", ODOMETRY_TYPE, now, odometry(stamp, *simulator.odometry[0], *speeds)),
            Sample("/cmd_vel", TWIST, now, twist(*speeds)),
        ]
        simulator.step(wheels)
    return samples


def write_folder(folder, samples, storage="MCAP", compression="NONE"):
    writer = Writer(folder, version=9, storage_plugin=StoragePlugin[storage])
    writer.set_compression(CompressionMode[compression], CompressionFormat.ZSTD)
    with writer:
        connections = {}
        for sample in samples:
            if sample[:2] not in connections:
                known = sample.type in typestore().types
                about = {"typestore": typestore()} if known else {"msgdef": "", "rihs01": "none"}
                connections[sample[:2]] = writer.add_connection(*sample[:2], **about)
            writer.write(connections[sample[:2]], sample.ns, sample.data)
    return folder


def write_mcap(path, samples, encoding="cdr", **options):
    """A bare file with no message definitions."""
    with path.open("wb") as file:
        writer = McapWriter(file, **options)
        writer.start("ros2")
        channels = {}
        for sample in samples:
            if sample[:2] not in channels:
                schema = writer.register_schema(sample.type, "", b"")
                channels[sample[:2]] = writer.register_channel(sample.topic, encoding, schema)
            writer.add_message(channels[sample[:2]], sample.ns, sample.data, sample.ns)
        writer.finish()
    return path
