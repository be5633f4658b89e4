"""What a user may change about a world without editing its file."""

import numpy as np
from pydantic import field_validator

from cbrl_ros.arrays import Floats
from cbrl_ros.settings import Settings, setting


class WorldSettings(Settings):
    start: str = setting(
        "", "Where the robot starts, as X,Y,YAW in metres and degrees; by default a free place."
    )
    fence: bool = setting(False, "Close an open world with a wall, so that the robot stays inside.")
    moving_obstacles: int = setting(
        0, "Round obstacles of the robot's size that walk about the world.", low=0, high=100
    )
    obstacle_speed: float = setting(
        0.5, "Speed of those obstacles, as a share of the robot's driving speed.", low=0.01, high=5
    )

    @property
    def start_pose(self) -> Floats | None:
        """(x, y, yaw), in metres and radians."""
        return np.array(_numbers(self.start)) * [1, 1, np.pi / 180] if self.start else None

    @field_validator("start", mode="before")
    @classmethod
    def _as_text(cls, value: object) -> str:
        text = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value).strip()
        return ",".join(map(str, _numbers(text))) if text else ""


def _numbers(text: str) -> list[float]:
    try:
        values = [float(word) for word in text.strip("[]()").replace(",", " ").split()]
    except ValueError:
        values = []
    if len(values) != 3 or not all(abs(value) <= 1e7 for value in values):
        raise ValueError("give X,Y,YAW in metres and degrees, such as 1.5,-2,90")
    return values
