"""Finding the files that ship with the package, and reading and writing files safely."""

import os
from collections.abc import Iterable
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Any
from uuid import uuid4
from zlib import crc32

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from cbrl_ros.errors import UserError

MAX_YAML_BYTES = 250_000


@cache
def share_folder() -> Path:
    """The folder that holds worlds/, config/ and launch/, in a checkout or an installation."""
    package = Path(__file__).resolve().parent
    for folder in (package.parent, *(parent / "share" / "cbrl_ros" for parent in package.parents)):
        if (folder / "package.xml").is_file() and (folder / "worlds").is_dir():
            return folder
    raise UserError("The worlds and profiles of cbrl_ros are missing; install the package again.")


def shipped_names(folder: str, suffix: str) -> list[str]:
    return sorted(path.stem for path in (share_folder() / folder).glob(f"*{suffix}"))


def find_file(name: str | Path, kind: str, folder: str, suffix: str) -> Path:
    """A shipped file by its name, or the user's own by its path."""
    names = shipped_names(folder, suffix)
    if str(name) in names:
        return share_folder() / folder / f"{name}{suffix}"
    path = Path(str(name)).expanduser()
    if not path.is_file():
        raise UserError(
            f"No {kind} '{name}': give one of {', '.join(names)}, or the path of a {suffix} file."
        )
    return path


def read_limited(path: Path, max_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(max_bytes + 1)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
    if len(content) > max_bytes:
        raise UserError(f"{path} is larger than the limit of {max_bytes / 1e6:g} MB.")
    return content


def read_yaml(path: Path) -> dict[str, Any]:
    text = read_limited(path, MAX_YAML_BYTES)
    try:
        content = YAML(typ="safe", pure=True).load(text)
    except MarkedYAMLError as error:
        problem = f"{path}, line {error.problem_mark.line + 1}, is not valid YAML: {error.problem}."
        hint = " It has no-break spaces, as from a web page; type plain ones."
        raise UserError(problem + hint * ("\xa0".encode() in text)) from None
    except (YAMLError, ValueError, RecursionError) as error:
        raise UserError(f"{path} is not valid YAML in UTF-8: {error}") from None
    if not isinstance(content, dict | None):
        raise UserError(f"{path} must hold lines of the form 'name: value'.")
    return {str(name): value for name, value in (content or {}).items()}


def write_yaml(path: Path, content: Any) -> None:
    yaml = YAML(typ="safe", pure=True)
    yaml.default_flow_style = False
    text = BytesIO()
    yaml.dump(content, text)
    write_atomically(path, text.getvalue())


def checksums(files: Iterable[str | Path]) -> list[int]:
    return [crc32(Path(file).expanduser().read_bytes()) for file in files]


def write_atomically(path: Path, content: bytes) -> None:
    """After a kill or a power cut, `path` holds either its old content or all of the new."""
    partial = path.with_name(f".{path.name}.{uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
