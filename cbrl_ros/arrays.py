"""Array types. The first axis counts robots or agents, so that many seeds run at once."""

from collections.abc import Mapping
from io import BytesIO
from reprlib import repr as short_repr
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cbrl_ros.errors import UserError

Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]


def pairs(first: Floats, second: Floats) -> Floats:
    """As np.stack along a new last axis, in a quarter of the time for a single robot."""
    both = np.empty((*np.shape(first), 2))
    both[..., 0], both[..., 1] = first, second
    return both


def wrapped(angles: Floats) -> Floats:
    """The same angles, from -π to π."""
    return (angles + np.pi) % (2 * np.pi) - np.pi


def checked_array(values: ArrayLike, shape: tuple[int, ...], what: str) -> Floats:
    """A user's numbers. One NaN would stay in a reservoir for good, so it is refused."""
    try:
        array = np.asarray(values)
    except ValueError:
        array = np.array(None)
    if array.shape != shape or array.dtype.kind not in "fiu":
        raise UserError(f"{what} must be numbers of shape {shape}, not {short_repr(values)}.")
    if not np.isfinite(array).all():
        raise UserError(f"{what} must be finite numbers, not {short_repr(array.tolist())}.")
    return array if array.dtype.kind == "f" else array.astype(float)


def grouped(**groups: Mapping[str, Any]) -> dict[str, Any]:
    """One flat set of arrays named GROUP.NAME, as an .npz file holds them."""
    return {f"{group}.{k}": v for group, arrays in groups.items() for k, v in arrays.items()}


def parts_of(arrays: Mapping[str, NDArray], group: object) -> dict[str, NDArray]:
    prefix = f"{group}."
    return {k.removeprefix(prefix): arrays[k] for k in arrays if k.startswith(prefix)}


def npz_bytes(arrays: Mapping[str, Any]) -> bytes:
    content = BytesIO()
    np.savez(content, **arrays)
    return content.getvalue()
