"""The route and the remembered obstacles, for RViz."""

from array import array

import numpy as np
from nav_msgs.msg import Path
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header

from cbrl_ros.control import topics
from cbrl_ros.navigation.navigator import Navigator
from cbrl_ros.nodes.frames import stamped

MOST_POSES, MOST_POINTS = 60, 20_000
FIELDS = [
    PointField(name=name, offset=4 * place, datatype=PointField.FLOAT32, count=1)
    for place, name in enumerate("xyz")
]


class RouteDisplay:
    def __init__(self, node: Node, navigator: Navigator) -> None:
        self._navigator = navigator
        self._route = node.create_publisher(Path, topics.ROUTE, 1)
        self._obstacles = node.create_publisher(PointCloud2, topics.OBSTACLES, 1)

    def show(self, frame: str) -> None:
        """With a stamp of zero, which RViz takes as the latest."""
        navigator, header = self._navigator, Header(frame_id=frame)
        if self._route.get_subscription_count():
            way = navigator.path if len(navigator.path) else navigator.route
            kept = np.linspace(0, len(way) - 1, min(len(way), MOST_POSES)).astype(int)
            poses = [stamped(frame, point.real, point.imag) for point in way[kept]]
            self._route.publish(Path(header=header, poses=poses))
        if self._obstacles.get_subscription_count():
            points = navigator.memory.points[:MOST_POINTS]
            cloud = PointCloud2(header=header, height=1, width=len(points), fields=FIELDS)
            cloud.point_step, cloud.row_step, cloud.is_dense = 12, 12 * len(points), True
            rows = np.column_stack([points.real, points.imag, np.zeros(len(points))])
            cloud.data = array("B", rows.astype("<f4").tobytes())
            self._obstacles.publish(cloud)
