"""One definition for each setting, from which its option, ROS parameter and docs all come."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from reprlib import repr as short_repr
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator
from typing_extensions import Self

from cbrl_ros.errors import UserError
from cbrl_ros.files import read_yaml

RETIRED = ("wander_style", "rebalancing")


def setting(
    default: Any,
    description: str,
    *,
    unit: str = "",
    low: float | None = None,
    high: float | None = None,
) -> Any:
    """A field of `Settings`. Bounds are inclusive; a default of `...` makes it required."""
    extra: dict[str, Any] = {"unit": unit, "low": low, "high": high}
    return Field(default, description=description, ge=low, le=high, json_schema_extra=extra)


def inherited(group: type["Settings"], name: str, default: Any) -> Any:
    """That group's setting, with another default."""
    field = group.model_fields[name]
    extra: Any = field.json_schema_extra
    return setting(default, str(field.description), **extra)


def without_retired(values: Mapping[str, Any]) -> dict[str, Any]:
    """Stored settings, less those that earlier releases had and this one has not."""
    return {name: value for name, value in values.items() if name not in RETIRED}


@dataclass(frozen=True)
class Definition:
    name: str
    type: Any
    default: Any
    description: str
    unit: str
    low: float | None
    high: float | None

    @property
    def choices(self) -> tuple[Any, ...]:
        return get_args(self.type) if get_origin(self.type) is Literal else ()

    @property
    def allowed(self) -> str:
        """The choices or the bounds, with the unit, in words."""
        if self.choices:
            return ", ".join(map(str, self.choices))
        bounds = f"{self.low:.12g} to {self.high:.12g}" if None not in (self.low, self.high) else ""
        return f"{bounds} {self.unit}".strip()


class Settings(BaseModel):
    """Named values with types and defaults, as in a dataclass. They are checked, and frozen."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @field_validator("*", mode="before")
    @classmethod
    def _refuse_yes_for_a_number(cls, value: Any, info: ValidationInfo) -> Any:
        wanted = cls.model_fields[str(info.field_name)].annotation
        if isinstance(value, bool) and wanted in (int, float):
            raise ValueError("Input should be a number")
        return value

    @classmethod
    def checked(cls, values: Mapping[str, Any], source: object = "") -> Self:
        """Build from a user's values; a mistake is one line that starts with `source`."""
        try:
            return cls.model_validate(dict(values))
        except ValidationError as error:
            problems = sorted(error.errors(), key=lambda p: p["type"] != "extra_forbidden")
            raise UserError(_prefixed(source, cls._explain(problems[0]))) from None

    def changed(self, **changes: Any) -> Self:
        return self.checked(self.model_dump(exclude_unset=True) | changes)

    def of_policy_with(self, given: "Settings", structure: Iterable[str]) -> Self:
        """These settings of a policy, with those that the user gave. `structure` cannot change."""
        changes = given.model_dump(exclude_unset=True)
        for name in filter(type(self).model_fields.__contains__, structure):
            own = getattr(self, name)
            if changes.get(name, own) != own:
                raise UserError(f"The policy was made with {name} {own}; leave {name} out.")
        return self.changed(**changes)

    @classmethod
    def definitions(cls) -> Iterator[Definition]:
        for name, field in cls.model_fields.items():
            extra: Any = field.json_schema_extra or {"unit": "", "low": None, "high": None}
            yield Definition(
                name, field.annotation, field.default, field.description or "", **extra
            )

    @classmethod
    def _explain(cls, problem: Mapping[str, Any]) -> str:
        name = ".".join(map(str, problem["loc"]))
        if problem["type"] == "extra_forbidden":
            return _unknown(name, cls.model_fields)
        if problem["type"] == "missing":
            return f"{name} is missing; add it."
        message = problem["msg"].removeprefix("Value error, ").rstrip(".")
        if not name:
            return f"{message}."
        allowed = {d.name: d.allowed for d in cls.definitions() if not d.choices}.get(name)
        advice = f" (allowed: {allowed})" if allowed else ""
        return (
            f"{name} is {short_repr(problem['input'])}: {message[0].lower()}{message[1:]}{advice}."
        )


def given_values(*groups: Settings) -> dict[str, Any]:
    """Those that were set, and not left to their defaults."""
    return {k: v for group in groups for k, v in group.model_dump(exclude_unset=True).items()}


def all_values(*groups: Settings) -> dict[str, Any]:
    return {k: v for group in groups for k, v in group.model_dump(mode="json").items()}


def read_settings_file(path: str | Path) -> dict[str, Any]:
    """The values in a file of 'name: value' lines, or in a ROS parameter file."""
    values: dict[str, Any] = {}
    for name, value in read_yaml(Path(path).expanduser()).items():
        is_node = isinstance(value, dict) and isinstance(value.get("ros__parameters"), dict)
        for key, item in (value["ros__parameters"] if is_node else {name: value}).items():
            if key in values and values[key] != item:
                raise UserError(f"{path} gives {key} two different values; keep one.")
            values[str(key)] = item
    return without_retired(values)


def split_settings(
    values: Mapping[str, Any], groups: Iterable[type[Settings]], source: object = ""
) -> list[Any]:
    """One checked instance of each group. Every name must belong to one of them."""
    groups = list(groups)
    known = [name for group in groups for name in group.model_fields]
    for name in values:
        if name not in known:
            raise UserError(_prefixed(source, _unknown(name, known)))
    return [
        group.checked({k: v for k, v in values.items() if k in group.model_fields}, source)
        for group in groups
    ]


def _unknown(name: str, known: Iterable[str]) -> str:
    close = get_close_matches(name.rpartition(".")[2], list(known), n=1)
    advice = f"did you mean '{close[0]}'?" if close else "remove it or check its spelling."
    return f"'{name}' is not a setting; {advice}"


def _prefixed(source: object, message: str) -> str:
    return f"{source}: {message}" if source else message
