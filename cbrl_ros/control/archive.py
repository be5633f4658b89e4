"""NumPy .npz archives that hold plain arrays and one JSON header."""

import json
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np

from cbrl_ros.errors import UserError
from cbrl_ros.files import read_limited, write_atomically
from cbrl_ros.results import POLICY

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


def write_archive(path: Path, header: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
    """`header` gives at least `format` and `version`."""
    entries: dict[str, Any] = {"header": np.array(json.dumps(header)), **arrays}
    content = BytesIO()
    np.savez(content, **entries)
    write_atomically(path, content.getvalue())


@contextmanager
def opened_archive(
    path: Path, format_name: str, version: int
) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    """Yields the header and the arrays. An error in reading them becomes the file's fault."""
    if path.is_dir():
        raise UserError(f"{path} is a folder; give the policy file, such as {path / POLICY}.")
    content = BytesIO(read_limited(path, MAX_BYTES))
    try:
        if sum(entry.file_size for entry in ZipFile(content).infolist()) > MAX_BYTES:
            raise UserError(f"it unpacks to more than the limit of {MAX_BYTES / 1e6:g} MB.")
        content.seek(0)
        arrays = dict(np.load(content, allow_pickle=False))
        header = json.loads(str(arrays.pop("header")))
        if header["format"] != format_name:
            raise UserError(
                f"it is a '{header['format']}' file, not a '{format_name}'; cbrl reach train and "
                "cbrl gym make TD3 policies, and cbrl train makes the others."
            )
        if header["version"] > version:
            raise UserError(
                f"it has format version {header['version']}; upgrade cbrl_ros to read it."
            )
        yield header, arrays
    except UserError as error:
        raise UserError(f"{path} cannot be used: {error}") from None
    except DAMAGE as error:
        raise UserError(f"{path} is damaged or is not a policy file ({error}).") from None
