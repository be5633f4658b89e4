"""The frame in which the pilot keeps its goal and its obstacles, and the map that it is given."""

from typing import Any

import numpy as np
from nav_msgs.msg import OccupancyGrid

from cbrl_ros.arrays import Floats
from cbrl_ros.control import topics
from cbrl_ros.control.pilot import Pilot
from cbrl_ros.navigation.maps import map_points, read_map_points
from cbrl_ros.nodes.base import HISTORY_QOS, LATCHED_QOS
from cbrl_ros.nodes.frames import MAP_FRAME, Frames, flattened, matrix_of, moved, planar
from cbrl_ros.nodes.robot_node import RobotNode
from cbrl_ros.nodes.settings import Wiring
from cbrl_ros.tasks.episodes import RobotState
from cbrl_ros.tasks.routes import SimulatedRoute

OCCUPIED = 65  # percent, as Nav2's map saver has it


class Localisation:
    """`frame` is the map's where tf has a localiser's pose in it, and else the odometry's."""

    def __init__(self, node: RobotNode, frames: Frames, pilot: Pilot) -> None:
        self._node, self._frames, self._pilot = node, frames, pilot
        settings, simulated = node.settings(SimulatedRoute), bool(node.settings(Wiring).world)
        self._localiser = topics.WORLD_FRAME if simulated and settings.localiser else MAP_FRAME
        self.frame = ""
        self._from_odometry: Floats = np.eye(4)
        # The frames that the map may be in, the likeliest first, and its points.
        self._map: tuple[tuple[str, ...], Any] = (), None
        self._is_placed = not settings.map
        if settings.map:
            own = (topics.WORLD_FRAME,) if simulated else (MAP_FRAME, "")
            self._map = own, read_map_points(settings.map)
        node.create_subscription(OccupancyGrid, topics.MAP, self._on_map, LATCHED_QOS)
        if simulated:
            node.on_record(topics.SIM_STATE, self._on_true_pose, HISTORY_QOS)

    def locate(self, pose: Floats) -> None:
        """If tf falls silent, the odometry carries on from its last word."""
        if self.frame and (found := self._frames.find(self.frame)) is not None:
            self._from_odometry = np.linalg.inv(found)
        located = flattened(self._from_odometry @ matrix_of(pose))
        self._pilot.located = located[None] if self.frame else None

    def settle(self, now: RobotState) -> None:
        """Takes up a localiser or a map that has come. The frame changes only between goals."""
        if self._pilot.idle and self.frame != self._localiser:
            found = self._frames.find(self._localiser)
            if found is not None and self._localiser not in ("odom", self._frames.odometry):
                self.frame, self._is_placed = self._localiser, self._map[1] is None
                self.locate(now.pose[0])
                self._pilot.forget_obstacles(now)
        if not self._is_placed:
            self._place_map()

    def from_odometry(self, points: Any) -> Any:
        return moved(points, self._from_odometry)

    def _place_map(self) -> None:
        frames, points = self._map
        found = next((each for each in map(self._frames.find, frames) if each is not None), None)
        if found is not None:
            self._pilot.navigator.memory.set_map(self.from_odometry(moved(points, found)))
            self._is_placed = True

    def _on_true_pose(self, data: Any) -> None:
        self._frames.note(data[0], true=np.array(data[1:4]))

    def _on_map(self, message: OccupancyGrid) -> None:
        info, warn = message.info, self._node.get_logger().warning
        origin, frame = np.nan_to_num(planar(info.origin)), message.header.frame_id.strip("/")
        if len(message.data) != info.width * info.height or not 0 < info.resolution < np.inf:
            warn("Map ignored: its size or its resolution does not fit its cells.")
            return
        occupied = np.asarray(message.data, np.int8).reshape(info.height, info.width) >= OCCUPIED
        self._map, self._is_placed = (
            ((frame,), map_points(occupied, info.resolution, origin)),
            False,
        )
        if frame not in ("", topics.WORLD_FRAME) and not self.frame:
            self._localiser = frame
        if self._frames.odometry and self._frames.find(frame) is None:
            warn(f"The map waits until tf joins '{frame}' to the odometry.", once=True)
