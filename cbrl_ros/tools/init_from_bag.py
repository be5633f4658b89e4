"""What a recording tells of the robot that made it."""

from typing import Any

import numpy as np

from cbrl_ros.bags.bag import Bag, open_bag
from cbrl_ros.bags.catalogue import Topic
from cbrl_ros.bags.messages import RANGE, TEXT, UNREADABLE, plain, typestore
from cbrl_ros.errors import UserError
from cbrl_ros.robot.survey.frames import FrameTree
from cbrl_ros.robot.survey.readings import quaternion_problem
from cbrl_ros.robot.survey.scan_mount import SURE_TRAVEL, ScanMount
from cbrl_ros.tools.diagnosis import Heard, poses_at
from cbrl_ros.tools.draft import Draft

TF = "tf2_msgs/msg/TFMessage"
MOST_MESSAGES = 5000  # of each topic


def read_robot(path: str, namespace: str, draft: Draft) -> list[str]:
    """Gives notes."""
    with open_bag(path) as bag:
        own, topics = draft.choose_topics(bag.topics, namespace)
        names = ("/tf_static", f"{own}/tf_static", "/tf", f"{own}/tf", f"{own}/robot_description")
        described = [t for t in bag.topics if t.name in names and t.type in (TF, TEXT)]
        streams = _streams(bag, {*topics, *described})
    frames = FrameTree()
    for topic in described:
        for message in streams[topic].messages:
            (frames.add_transforms if topic.type == TF else frames.add_description)(message)
    *sensors, odometry = (streams[topic] for topic in topics)
    draft.take_sizes(frames)
    draft.take_messages(sensors, odometry, frames)
    if problem := quaternion_problem(odometry.messages):
        raise UserError(f"{odometry.topic}: {problem}.")
    notes = [f"The robot's topics are under {own}: deploy with --namespace {own[1:]}."] * bool(own)
    if draft.values["range_type"] != "LaserScan":
        return notes
    (scans,) = sensors
    poses = poses_at(odometry, scans.times)
    draft.take_limits(
        sensors, moved=bool(np.percentile(np.abs(poses - poses[0]), 70, 0).max() > 0.5)
    )
    mount = ScanMount.of_drive(scans.messages, poses, draft.profile())
    draft.follow(mount.findings())
    draft.take_limits(sensors)
    if mount.fit()[2] > SURE_TRAVEL:
        draft.assume("the scans agree with the odometry", scan_yaw=0.0)
    return notes


def _streams(bag: Bag, topics: set[Topic]) -> dict[Topic, Heard]:
    streams = {topic: Heard(topic.name, topic.type) for topic in topics}
    left = {topic: min(topic.count, MOST_MESSAGES) for topic in topics}
    for topic, time, data in bag.messages(topics):
        if left.get(topic) and (message := _decoded(data, topic.type)):
            streams[topic].messages.append(message)
            streams[topic].arrivals.append(time * 1e-9)
            left[topic] -= 1
            if not any(left.values()):
                break
    return streams


def _decoded(data: bytes, type_name: str) -> Any:
    """A Range from before Iron lacks its last field."""
    for ending in (b"", bytes(4)) if type_name == RANGE else (b"",):
        try:
            return typestore().deserialize_cdr(plain(data) + ending, type_name)
        except UNREADABLE:
            continue
    return None
