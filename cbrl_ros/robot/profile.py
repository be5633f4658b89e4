"""A robot's one definition: its geometry, its sensors and its topics."""

import math
from pathlib import Path
from typing import Any

from pydantic import ValidationInfo, field_validator, model_validator
from typing_extensions import Self

from cbrl_ros.errors import UserError
from cbrl_ros.files import find_file, read_yaml, shipped_names
from cbrl_ros.robot.profile_fields import ProfileFields
from cbrl_ros.robot.profile_rules import conflicts, tidy

FOLDER = "config/robots"


class Profile(ProfileFields):
    """The fields, tidied and checked against each other."""

    @field_validator("*", mode="before")
    @classmethod
    def _tidy(cls, value: Any, info: ValidationInfo) -> Any:
        name = str(info.field_name)
        return tidy(name, cls.model_fields[name].annotation, value)

    @model_validator(mode="before")
    @classmethod
    def _enclose_footprint(cls, values: Any) -> Any:
        """With a footprint, body_diameter is that of the circle round it."""
        try:
            corners = tidy("footprint", tuple[float], values["footprint"])
            return values | {"body_diameter": 2 * max(math.hypot(x, y) for x, y in corners)}
        except (LookupError, TypeError, ValueError, OverflowError):
            return values

    @model_validator(mode="after")
    def _refuse_conflicts(self) -> Self:
        for conflict in conflicts(self):
            raise ValueError(conflict)
        return self


def load_profile(name: str | Path | Profile) -> Profile:
    """A file may say `based_on: NAME`, and then gives only what differs from that shipped robot."""
    if isinstance(name, Profile):
        return name
    path = find_file(name, "robot", FOLDER, ".yaml")
    values = read_yaml(path)
    if "based_on" in values:
        base, shipped = values.pop("based_on"), shipped_names(FOLDER, ".yaml")
        if base not in shipped:
            raise UserError(f"{path}: based_on must be one of {', '.join(shipped)}.")
        values = read_yaml(find_file(base, "robot", FOLDER, ".yaml")) | values
    return Profile.checked({"name": path.stem} | values, path)
