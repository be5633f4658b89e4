"""Policy files: what one critic has learned, with its settings and its sensor layout."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.control.archive import opened_archive, write_archive
from cbrl_ros.control.settings import STRUCTURE, LearnerSettings
from cbrl_ros.errors import UserError
from cbrl_ros.robot.profile import Profile

FORMAT = "cbrl_ros policy"
VERSION = 2


@dataclass(frozen=True)
class Policy:
    robot: str
    sensor_bearings: tuple[float, ...]
    sensor_reach: float
    settings: LearnerSettings
    arrays: dict[str, Floats]

    @classmethod
    def for_robot(
        cls, profile: Profile, settings: LearnerSettings, arrays: dict[str, Floats]
    ) -> "Policy":
        return cls(profile.name, profile.sensor_bearings, profile.sensor_reach, settings, arrays)

    def settings_with(self, given: LearnerSettings) -> LearnerSettings:
        """The policy's own settings, with those that the user gave."""
        return self.settings.of_policy_with(given, STRUCTURE)

    def save(self, path: Path) -> None:
        header = {
            "format": FORMAT,
            "version": VERSION,
            "robot": self.robot,
            "sensor_bearings": self.sensor_bearings,
            "sensor_reach": self.sensor_reach,
            "settings": self.settings.model_dump(),
        }
        write_archive(path, header, self.arrays)


def load_policy(path: str | Path, profile: Profile | None = None) -> Policy:
    """Refuses a damaged file, and one whose sensors are not those of `profile`."""
    path = Path(path).expanduser()
    with opened_archive(path, FORMAT, VERSION) as (header, arrays):
        policy = _parse(header, arrays)
    if profile and not _same_sensors(policy, profile):
        raise UserError(
            f"{path} was made for the sensors of '{policy.robot}' ({_layout(policy)}), not those "
            f"of '{profile.name}' ({_layout(profile)}); choose that robot, or learn a new policy."
        )
    return policy


def _parse(header: dict[str, Any], arrays: dict[str, Floats]) -> Policy:
    bearings = tuple(map(float, header["sensor_bearings"]))
    settings = LearnerSettings.stored(header["settings"])
    if header["version"] == 1:
        arrays = {"balance": np.zeros(()), **arrays}
    policy = Policy(header["robot"], bearings, float(header["sensor_reach"]), settings, arrays)
    if arrays.keys() != _shapes(policy).keys():
        raise UserError("its list of arrays is damaged.")
    for name, shape in _shapes(policy).items():
        if arrays[name].shape != shape or not np.isfinite(arrays[name]).all():
            raise UserError(f"its array '{name}' is damaged.")
    return policy


def _shapes(policy: Policy) -> dict[str, tuple[int, ...]]:
    settings = policy.settings
    neurons = settings.neurons
    return {
        "recurrent": (neurons, neurons),
        "sensory": (len(policy.sensor_bearings) + 4 * settings.use_pose, neurons),
        "motor": (2, neurons),
        "bias": (1, neurons),
        "readout": (neurons + 1,),
        "exploration": (),
        "balance": (),
        "moments": (neurons + 1, neurons + 1 + (settings.rule == "lstd")),
    }


def _same_sensors(policy: Policy, profile: Profile) -> bool:
    if len(policy.sensor_bearings) != profile.sensor_count:
        return False
    apart = (np.subtract(policy.sensor_bearings, profile.sensor_bearings) + 180) % 360 - 180
    return bool(np.abs(apart).max() < 0.5 and np.isclose(policy.sensor_reach, profile.sensor_reach))


def _layout(sensors: Policy | Profile) -> str:
    bearings = ", ".join(f"{bearing:g}" for bearing in sensors.sensor_bearings)
    return f"bearings {bearings}; reach {sensors.sensor_reach:g} m"
