"""A task of your own: keep a wall on the left.

cbrl train corridor --task examples/follow_wall.py:FollowWall --agent td3
"""

import numpy as np

import cbrl_ros


class FollowWall(cbrl_ros.RobotTask):
    def reward(self, before, after):
        profile = self.profile
        left = np.abs(np.subtract(profile.sensor_bearings, 90)).argmin()
        error = np.abs(after.ranges[:, left] / profile.sensor_reach - 0.5)
        speed = after.wheels.mean(axis=1) / profile.driving_speed
        return speed * (1 - 2 * error) - 5 * after.stopped
