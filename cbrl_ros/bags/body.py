"""What a recording shows of the robot's body: its motion, its scanner's mount, and the walls."""

from dataclasses import dataclass, field

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.bags.drive import Drive
from cbrl_ros.bags.readers import MOTION, POSE
from cbrl_ros.bags.series import Series
from cbrl_ros.robot.kinematics import wheels_from_twist
from cbrl_ros.robot.motion_model import Motion, MotionModel
from cbrl_ros.robot.profile import Profile, load_profile
from cbrl_ros.robot.sensed_walls import SensedWalls, echoes_of
from cbrl_ros.robot.survey.finding import Finding, amended
from cbrl_ros.robot.survey.scan_matching import ANGLES
from cbrl_ros.robot.survey.scan_mount import ScanMount

STAND_IN = "ros2_control"  # for a robot that is not known
MODELLED_S = 120.0
MOST_STEPS = 20_000
FARTHEST_M = 6.0


@dataclass
class Body:
    walls: SensedWalls = field(default_factory=SensedWalls)
    findings: list[Finding] = field(default_factory=list)
    motion: Motion | None = None


@np.errstate(invalid="ignore")  # as in read_tracks
def examine_body(drive: Drive) -> Body:
    body, odometry, known = Body(), drive.odometry, drive.choice.profile
    if not odometry or not np.isfinite(odometry.values[:, : len(POSE)]).all():
        return body
    profile = known or load_profile(STAND_IN)
    if drive.commands:
        body.motion = _fit_motion(drive.commands, odometry, profile)
    if drive.scans:
        times, scans = zip(*drive.scans, strict=True)
        poses = _poses_at(odometry, np.array(times))
        findings = ScanMount.of_drive(scans, poses, profile).findings()
        body.findings = [finding for finding in findings if finding.changes]
        profile = amended(profile, body.findings)
        mount, flip = ScanMount(profile), -1 if profile.scan_upside_down else 1
        directions = np.exp(1j * (flip * ANGLES + np.radians(profile.scan_yaw)))
        lengths = np.array([mount.echoes(scan) for scan in scans]) * profile.range_scale
        lengths[lengths > FARTHEST_M] = np.nan
        body.walls.add(poses, complex(*profile.scan_position) + lengths * directions)
    elif known and drive.steps:
        rows = slice(None, None, 1 + len(drive.steps) // MOST_STEPS)
        poses = np.column_stack([drive.steps.given[name][rows] for name in ("x", "y", "yaw")])
        body.walls.add(poses, echoes_of(drive.steps.ranges[rows], known))
    return body


def _poses_at(odometry: Series, times: Floats) -> Floats:
    x, y, yaw = (odometry[name] for name in POSE)
    return np.column_stack([np.interp(times, odometry.time, v) for v in (x, y, np.unwrap(yaw))])


def _fit_motion(commands: Series, odometry: Series, profile: Profile) -> Motion | None:
    """From the first minutes of driving. None if the commands never changed, or moved nothing."""
    speed, turn_rate = (np.nan_to_num(commands[name]) for name in MOTION)
    wheels = wheels_from_twist(speed, turn_rate, profile.wheel_separation)
    start = commands.time[wheels.any(axis=1).argmax()]
    times = np.concatenate([commands.time, odometry.time])
    rows = np.flatnonzero((times >= start - 1) & (times < start + MODELLED_S))
    poses = odometry.values[:, : len(POSE)]
    if not (np.ptp(wheels, axis=0).any() and np.ptp(poses, axis=0).max() > profile.radius / 10):
        return None
    model = MotionModel(profile)
    for row in rows[np.argsort(times[rows], kind="stable")]:
        if row < len(wheels):
            model.command(times[row], wheels[row][None])
        else:
            model.measure(times[row], poses[row - len(wheels)][None])
    return model.of()
