"""A user's own task or agent, named as FILE.py:CLASS or MODULE:CLASS."""

import runpy
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from cbrl_ros.errors import UserError
from cbrl_ros.files import checksums


def is_plugin(name: str) -> bool:
    return ":" in name and name.rpartition(":")[2].isidentifier()


def _file_of(name: str) -> Path | None:
    place = name.rpartition(":")[0]
    return Path(place).expanduser().absolute() if place.endswith(".py") else None


def plugin_checksums(*names: str) -> list[int]:
    return checksums(filter(None, map(_file_of, names)))


def absolute_name(name: str) -> str:
    """One that holds from any folder."""
    return f"{file}:{name.rpartition(':')[2]}" if (file := _file_of(name)) else name


def find_class(name: str, base: type) -> Any:
    file = _file_of(name)
    if file and not file.is_file():
        raise UserError(f"There is no file {file}.")
    try:
        found = _names_in(file).get(name.rpartition(":")[2]) if file else resolve_name(name)
    except (ImportError, AttributeError) as error:
        raise UserError(f"Cannot load {name}: {error}.") from None
    if not (isinstance(found, type) and issubclass(found, base)):
        raise UserError(f"{name} is no subclass of cbrl_ros.{base.__name__}.")
    return found


@cache
def _names_in(file: Path) -> dict[str, Any]:
    return runpy.run_path(str(file))
