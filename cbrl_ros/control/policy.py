"""Policy files, of every kind of agent: a NumPy .npz archive of plain arrays and a JSON header."""

import json
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
from numpy.typing import NDArray

from cbrl_ros.arrays import npz_bytes, wrapped
from cbrl_ros.control.old_policies import migrated
from cbrl_ros.errors import UserError
from cbrl_ros.files import read_limited, write_atomically
from cbrl_ros.results import POLICY
from cbrl_ros.robot.profile import Profile

FORMAT, VERSION = "cbrl_ros policy", 3
MAX_BYTES = 200_000_000
DAMAGE = (
    BadZipFile,
    zlib.error,
    ValueError,
    LookupError,
    TypeError,
    EOFError,
    OSError,
    RuntimeError,
)
BODY = ("body_diameter", "wheel_separation", "driving_speed", "control_rate")
VERY_DIFFERENT = 1.5  # a ratio


class BadPolicyError(UserError):
    """Its message names the file."""


@dataclass(frozen=True)
class Policy:
    """What one seed of an agent has learned, and every number that it drives by.

    `robot` has the `name`, `sensor_bearings`, `sensor_reach` and whole `profile` of the robot that
    it learned on, and is empty if the task had none.
    """

    kind: str
    task: Mapping[str, Any]
    robot: Mapping[str, Any]
    settings: Mapping[str, Any]
    tuning: Mapping[str, Any]
    arrays: Mapping[str, NDArray]
    source: str = field(default="The policy", compare=False)

    @property
    def profile(self) -> Profile | None:
        values = self.robot.get("profile")
        return Profile.checked(values, self.source) if values else None

    def check_sensors(self, profile: Profile) -> None:
        own, other = self.robot, describe_robot(profile)
        if len(own["sensor_bearings"]) == profile.sensor_count:
            apart = np.degrees(wrapped(np.radians(own["sensor_bearings"]) - profile.bearings))
            if abs(apart).max() <= 0.5 and np.isclose(own["sensor_reach"], profile.sensor_reach):
                return
        raise UserError(
            f"{self.source} was made for the sensors of {_sensors(own)}, not those of "
            f"{_sensors(other)}; choose that robot, or learn a new policy."
        )

    def body_notices(self, profile: Profile) -> list[str]:
        own = self.profile or profile
        differences = [
            f"{name} {before:.3g} there and {now:.3g} here"
            for name in BODY
            for before, now in [(getattr(own, name), getattr(profile, name))]
            if max(before / now, now / before) >= VERY_DIFFERENT
        ]
        notice = (
            f"The policy was learned on '{own.name}', a very different body: "
            f"{', '.join(differences)}. It may drive badly until it has learned on this robot."
        )
        return [notice] if differences else []

    def to_bytes(self) -> bytes:
        parts = {k: getattr(self, k) for k in ("kind", "task", "robot", "settings", "tuning")}
        header = json.dumps({"format": FORMAT, "version": VERSION, **parts})
        return npz_bytes({"header": np.array(header), **self.arrays})

    def checksum(self) -> list[int]:
        return [zlib.crc32(array.tobytes()) for array in self.arrays.values()]

    def save(self, path: str | Path) -> None:
        write_atomically(Path(path).expanduser(), self.to_bytes())


def describe_robot(profile: Profile) -> dict[str, Any]:
    whole = profile.model_dump(mode="json", exclude_defaults=True)
    return {k: whole[k] for k in ("name", "sensor_bearings", "sensor_reach")} | {"profile": whole}


def load_policy(path: str | Path) -> Policy:
    """Of any format so far. A damaged file is refused."""
    path = Path(path).expanduser()
    if path.is_dir():
        raise UserError(f"{path} is a folder; give the policy file, such as {path / POLICY}.")
    return parse_policy(read_limited(path, MAX_BYTES), str(path))


def parse_policy(content: bytes, source: str = "The policy") -> Policy:
    with blaming(source):
        entries = ZipFile(BytesIO(content)).infolist()
        # We write none. A damaged length makes a comment of the entries after it, and hides them.
        if any(entry.comment for entry in entries):
            raise UserError("its table of contents is damaged.")
        if sum(entry.file_size for entry in entries) > MAX_BYTES:
            raise UserError(f"it unpacks to more than the limit of {MAX_BYTES / 1e6:g} MB.")
        arrays = dict(np.load(BytesIO(content), allow_pickle=False))
        header = json.loads(str(arrays.pop("header")))
        if header["version"] > VERSION:
            raise UserError(f"it has format version {header['version']}; upgrade cbrl_ros.")
        for name, array in arrays.items():
            if not np.isfinite(array).all():
                raise UserError(f"its array '{name}' is damaged.")
        if (header["format"], header["version"]) != (FORMAT, VERSION):
            header, arrays = migrated(header, arrays)
        parts = (dict(header[name]) for name in ("task", "robot", "settings", "tuning"))
        return Policy(str(header["kind"]), *parts, arrays, source)  # type: ignore[call-arg,arg-type]


@contextmanager
def blaming(source: str) -> Iterator[None]:
    """An error in reading a policy's parts becomes the file's fault."""
    try:
        yield
    except BadPolicyError:
        raise
    except UserError as error:
        raise BadPolicyError(f"{source} cannot be used: {error}") from None
    except DAMAGE as error:
        raise BadPolicyError(f"{source} is damaged or is not a policy file ({error}).") from None


def _sensors(robot: Mapping[str, Any]) -> str:
    bearings = ", ".join(f"{bearing:g}" for bearing in robot["sensor_bearings"])
    return f"'{robot['name']}' (bearings {bearings}; range {robot['sensor_reach']:g} m)"
