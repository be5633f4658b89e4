"""A Gazebo system that moves obstacles along their paths.

Gazebo loads this file into its own Python, which is told where to find the package.
"""

import json
import sys
from importlib import import_module
from typing import Any

PERIOD_S = 0.02


class Mover:
    def configure(self, entity: int, sdf: Any, components: Any, events: Any) -> None:
        self._task = task = json.loads(sdf.get_string("task"))
        sys.path += task["path"]
        self._pose = import_module(task["math"]).Pose3d
        self._sim = import_module(task["simulator"])
        self._world = self._sim.World(entity)
        self.reset(None, components)

    def reset(self, info: Any, components: Any) -> None:
        from cbrl_ros.worlds.moving import Traffic
        from cbrl_ros.worlds.world import MovingObstacle

        obstacles = [MovingObstacle.from_lists(each) for each in self._task["obstacles"].values()]
        self._traffic = Traffic([obstacles], self._task["radius"])
        self._elapsed = 0.0

    def pre_update(self, info: Any, components: Any) -> None:
        import numpy as np

        self._elapsed += 0.0 if info.paused else info.dt.total_seconds()
        if self._elapsed < PERIOD_S:
            return
        body = self._model(self._task["robot"], components).canonical_link(components)
        robot = self._sim.Link(body).world_pose(components)
        self._traffic.advance(self._elapsed, np.array([[robot.x(), robot.y()]]))
        self._elapsed = 0.0
        poses = self._traffic.poses()[:, 0].T
        for name, (x, y, yaw) in zip(self._task["obstacles"], poses, strict=True):
            pose = self._pose(x, y, self._task["floor"], 0, 0, yaw)
            self._model(name, components).set_world_pose_cmd(components, pose)

    def _model(self, name: str, components: Any) -> Any:
        return self._sim.Model(self._world.model_by_name(components, name))


def get_system() -> Mover:
    return Mover()
