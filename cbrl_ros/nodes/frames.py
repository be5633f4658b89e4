"""Where the odometry's frame lies in others: the robot's own, a simulator's world, and tf's."""

import math
from contextlib import suppress
from importlib.util import find_spec
from typing import Any

import numpy as np
from geometry_msgs.msg import Pose, PoseStamped
from rclpy.node import Node
from rclpy.time import Time
from transforms3d.quaternions import quat2mat

from cbrl_ros.arrays import Floats
from cbrl_ros.control.topics import WORLD_FRAME
from cbrl_ros.errors import UserError
from cbrl_ros.robot.motion import pose_of

MAP_FRAME = "map"
STAMPS_KEPT = 20


class Frames:
    """Transforms are 4 x 4 matrices, so that a goal may come from a tilted camera too."""

    def __init__(self, node: Node) -> None:
        self.odometry = self.base = ""
        self._pose: Floats | None = None
        self.world: Floats | None = None
        self._unpaired: dict[float, dict[str, Floats]] = {}
        self._tf: Any = None
        if find_spec("tf2_ros") and find_spec("tf2_py"):
            from tf2_ros import Buffer, TransformListener

            self._tf = Buffer()
            self._listener = TransformListener(self._tf, node)

    def on_odometry(self, message: Any) -> None:
        self.odometry = message.header.frame_id.strip("/") or "odom"
        self.base = message.child_frame_id.strip("/")
        if np.isfinite(pose := pose_of(message)).all():
            self._pose = pose

    def note(self, stamp: float, **pose: Floats) -> None:
        """In a simulator, the `true` pose and that by `odometry` of one stamp place the world."""
        both = self._unpaired[stamp] = self._unpaired.get(stamp, {}) | pose
        if len(both) == 2:
            self.world = matrix_of(both["odometry"]) @ np.linalg.inv(matrix_of(both["true"]))
        if len(self._unpaired) > STAMPS_KEPT:
            del self._unpaired[next(iter(self._unpaired))]

    def find(self, frame: str) -> Floats | None:
        """What takes `frame` to the odometry's just now, if that is known."""
        frame = frame.strip("/")
        if frame in ("", "odom", self.odometry):
            return np.eye(4)
        if frame == self.base and self._pose is not None:
            return matrix_of(self._pose)
        if frame == WORLD_FRAME and self.world is not None:
            return self.world
        if self._tf and self.odometry:
            from tf2_ros import TransformException

            with suppress(TransformException):
                found = self._tf.lookup_transform(self.odometry, frame, Time()).transform
                return _matrix(found.translation, found.rotation)
        return None

    def need(self, frame: str) -> Floats:
        """For a goal. Without a localiser, a simulator's world stands in for `map`."""
        found = self.find(frame)
        if found is None and frame.strip("/") == MAP_FRAME:
            found = self.world
        if found is None:
            cause = (
                "tf does not join it to the odometry" if self._tf else "tf2_ros is not installed"
            )
            raise UserError(
                f"it is in the frame '{frame}', and {cause}; give it in '{self.odometry}' or "
                f"'{self.base}'."
            )
        return found


def matrix_of(pose: Floats) -> Floats:
    cos, sin = math.cos(pose[2]), math.sin(pose[2])
    return np.array([[cos, -sin, 0, pose[0]], [sin, cos, 0, pose[1]], [0, 0, 1, 0], [0, 0, 0, 1]])


def flattened(matrix: Floats) -> Floats:
    return np.array([*matrix[:2, 3], math.atan2(matrix[1, 0], matrix[0, 0])])


def planar(pose: Pose, transform: Floats | None = None) -> Floats:
    """x, y and yaw. An orientation of four zeros asks for no heading, and gives NaN."""
    matrix, turn = _matrix(pose.position, pose.orientation), pose.orientation
    x, y, yaw = flattened(matrix if transform is None else transform @ matrix)
    return np.array([x, y, yaw if any((turn.w, turn.x, turn.y, turn.z)) else math.nan])


def moved(points: Any, transform: Floats) -> Any:
    """Of points x + iy on the floor."""
    x, y, yaw = flattened(transform)
    return complex(x, y) + points * np.exp(1j * yaw)


def stamped(frame: str, x: float, y: float, yaw: float = 0.0) -> PoseStamped:
    message = PoseStamped()
    message.header.frame_id, place, turn = frame, message.pose.position, message.pose.orientation
    place.x, place.y, turn.z, turn.w = float(x), float(y), math.sin(yaw / 2), math.cos(yaw / 2)
    return message


def _matrix(place: Any, turn: Any) -> Floats:
    matrix = np.eye(4)
    matrix[:3, :3] = quat2mat([turn.w, turn.x, turn.y, turn.z])
    matrix[:3, 3] = place.x, place.y, place.z
    return matrix
