"""The pilot's goals as they come and go: by topic or action, in any frame, with their results."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from std_msgs.msg import String

from cbrl_ros.arrays import Floats
from cbrl_ros.control import topics
from cbrl_ros.errors import UserError
from cbrl_ros.nodes.base import LOOP_QOS
from cbrl_ros.nodes.frames import Frames, flattened, matrix_of, moved, planar
from cbrl_ros.nodes.sensing import SensingNode
from cbrl_ros.nodes.settings import Wiring
from cbrl_ros.tasks.episodes import Ending

FARTHEST_GOAL_M, LONGEST_PATH_M = 100.0, 2000.0
NEWS = {
    Ending.REACHED: "reached",
    Ending.GUARD_STOP: "the guard stopped the robot",
    Ending.TIMEOUT: "not reached in time",
    Ending.GIVEN_UP: "dropped for a new one, or because the robot was held",
    Ending.ODOMETRY_JUMP: "dropped, because the odometry jumped",
    Ending.CANCELLED: "cancelled",
}


@dataclass(eq=False)
class GoalRequest:
    """By odometry."""

    pose: Floats  # x, y, and a yaw that may be NaN
    label: str  # its place as the user gave it
    path: Any = field(default_factory=lambda: np.empty(0, complex))
    on_end: Callable[[Ending], None] = lambda _: None
    stops: int = 0


class GoalInputs:
    """The pilot takes `waiting` with `begin`, and tells how it went with `end`."""

    def __init__(self, node: SensingNode, frames: Frames, on_goal: Callable[[], None]) -> None:
        self._node, self._frames, self._on_goal = node, frames, on_goal
        self.waiting: GoalRequest | None = None
        self.active: GoalRequest | None = None
        self.cancelled = self.is_ready = self.is_quiet = False
        self._results = node.create_publisher(String, topics.GOAL_RESULT, 10)
        node.on_record(topics.NEXT_GOAL, self._on_next_goal, LOOP_QOS)
        # Not latched: a goal from before the start would move the robot by surprise.
        node.create_subscription(PoseStamped, topics.GOAL_POSE, self._on_pose, 10)
        node.create_subscription(Path, topics.GOAL_PATH, self._on_path, 1)
        node.serve("cancel", self.cancel)

    def request_for(self, message: PoseStamped) -> GoalRequest:
        """Raises a UserError that says why the goal is refused."""
        if not self.is_ready:
            raise UserError("the robot's readings have not arrived yet.")
        transform = self._frames.need(message.header.frame_id)
        return self._checked(planar(message.pose, transform), transform)

    def submit(self, request: GoalRequest) -> None:
        self.drop_waiting(Ending.GIVEN_UP)
        self.waiting = request
        self._on_goal()

    def refuse(self, error: UserError) -> None:
        self._node.get_logger().warning(f"Goal ignored: {error}")
        self._results.publish(String(data="refused"))

    def begin(self) -> GoalRequest | None:
        request = None if self.cancelled else self.waiting
        if request:
            self.active, self.waiting = request, None
        return request

    def end(self, ending: Ending) -> None:
        self._finish(self.active, ending)
        self.active = None

    def drop_waiting(self, ending: Ending) -> None:
        self._finish(self.waiting, ending)
        self.waiting = None

    def cancel(self) -> str:
        """The wheels stop in the next control step."""
        had_goal, self.cancelled = self.active or self.waiting, True
        self.end(Ending.CANCELLED)
        self.drop_waiting(Ending.CANCELLED)
        return "The goal is cancelled." if had_goal else "There was no goal."

    def tell(self, request: GoalRequest, ending: Ending) -> None:
        if not self.is_quiet:
            self._node.get_logger().info(f"Goal {request.label}: {NEWS[ending]}.")

    def _finish(self, request: GoalRequest | None, ending: Ending) -> None:
        if request:
            self.tell(request, ending)
            self._results.publish(String(data=ending.name.lower()))
            request.on_end(ending)

    def _checked(self, pose: Floats, given_in: Floats | None) -> GoalRequest:
        """`given_in` takes the user's frame to the odometry's."""
        if not math.dist(pose[:2], self._node.readings.pose[:2]) <= FARTHEST_GOAL_M:
            raise UserError(f"it is not within {FARTHEST_GOAL_M:g} m.")
        place = (
            pose
            if given_in is None
            else flattened(np.linalg.inv(given_in) @ matrix_of(np.nan_to_num(pose)))
        )
        return GoalRequest(pose, "({:.2f}, {:.2f})".format(*place.round(2) + 0.0))

    def _try(self, make: Callable[[], GoalRequest]) -> None:
        try:
            request = make()
        except UserError as error:
            self.refuse(error)
        else:
            self.submit(request)

    def _on_next_goal(self, data: Any) -> None:
        self._try(lambda: self._checked(np.array([*data, math.nan][:3]), self._frames.world))

    def _on_pose(self, message: PoseStamped) -> None:
        in_world = message.header.frame_id.strip("/") == topics.WORLD_FRAME
        if not (in_world and self._node.settings(Wiring).world):  # the scorer passes those on
            self._try(lambda: self.request_for(message))

    def _on_path(self, message: Path) -> None:
        self._try(lambda: self._request_along(message))

    def _request_along(self, message: Path) -> GoalRequest:
        if not message.poses:
            raise UserError("its path is empty.")
        last = message.poses[-1]
        last.header.frame_id = frame = message.header.frame_id or last.header.frame_id
        request = self.request_for(last)
        places = [complex(each.pose.position.x, each.pose.position.y) for each in message.poses]
        request.path = moved(np.array(places), self._frames.need(frame))
        start = complex(*self._node.readings.pose[:2])
        if not np.abs(np.diff(request.path, prepend=start)).sum() <= LONGEST_PATH_M:
            raise UserError(f"its path is not within {LONGEST_PATH_M:g} m in length.")
        return request
