"""An occupancy map's YAML file and image, read as Nav2's map server reads them."""

import os
import warnings
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from PIL import Image
from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from cbrl_ros.arrays import Flags, Floats
from cbrl_ros.errors import UserError
from cbrl_ros.files import read_limited, read_yaml

MAX_CELLS, MAX_IMAGE_BYTES = 40_000_000, 250_000_000
UNKNOWN, FREE, OCCUPIED = -1, 0, 100
SAVED_UNKNOWN, SAVED_FREE = 205, 254  # the greys that map savers write

Coordinate = Annotated[float, Field(ge=-1e7, le=1e7)]


class _Description(BaseModel, allow_inf_nan=False):
    image: str = Field(min_length=1, max_length=4000, pattern="^[^\\x00]*$")
    resolution: float = Field(ge=1e-4, le=10)
    # Cartographer writes 'nan' or '-nan' for no yaw.
    origin: tuple[
        Coordinate,
        Coordinate,
        Annotated[Coordinate, BeforeValidator(lambda yaw: 0 if "nan" in str(yaw) else yaw)],
    ]
    negate: bool = False
    occupied_thresh: float = Field(ge=0, le=1)
    free_thresh: float = Field(ge=0, le=1)
    mode: Annotated[
        Literal["trinary", "scale", "raw"], BeforeValidator(lambda mode: str(mode).lower())
    ] = "trinary"


@dataclass(frozen=True, eq=False)
class OccupancyMap:
    cells: np.ndarray  # (rows from the lowest y, columns), as in a nav_msgs/OccupancyGrid
    resolution: float
    origin: Floats  # (x, y, yaw) of the outer corner of the first cell
    occupied: Flags  # past the occupied threshold
    saved_as_unknown: Flags  # a saver's grey, which the usual free_thresh of 0.25 reads as free
    files: tuple[Path, ...]


def read_map(path: Path) -> OccupancyMap:
    try:
        description = _Description.model_validate(read_yaml(path))
    except ValidationError as error:
        first = error.errors()[0]
        cause = "is missing" if first["type"] == "missing" else f"is wrong: {first['msg'].lower()}"
        raise UserError(f"{path} is not an occupancy map: '{first['loc'][0]}' {cause}.") from None
    image = _find_image(path, description.image)
    greys, transparent = _read_image(image, path)
    values = _occupancy_of_greys(description)
    cells = values[greys]
    is_raw = description.mode == "raw"
    if transparent is not None and not is_raw:
        cells[transparent] = UNKNOWN
    grey = greys == SAVED_UNKNOWN
    is_saved = description.mode == "trinary" and not description.negate and SAVED_FREE in greys
    return OccupancyMap(
        cells,
        description.resolution,
        np.array(description.origin),
        cells >= (max(1, 100 * description.occupied_thresh) if is_raw else OCCUPIED),
        grey & (cells == FREE) & is_saved,
        (path.resolve(), image.resolve()),
    )


def _find_image(path: Path, name: str) -> Path:
    """A map that was moved may still hold the whole path from the computer that saved it."""
    written, beside = path.parent / name, path.parent / name.replace("\\", "/").rpartition("/")[2]
    for image in (written, beside):
        if os.path.isfile(image):  # noqa: PTH113 (unlike Path's, it takes an overlong name)
            return image
    raise UserError(f"{path} names the image {str(written)[:300]}, which is not there.")


def _read_image(image: Path, path: Path) -> tuple[np.ndarray, Flags | None]:
    too_large = UserError(f"The image of {path} is past the limit of {MAX_CELLS:,} cells.")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            opened = Image.open(BytesIO(read_limited(image, MAX_IMAGE_BYTES)))
        with opened:
            if opened.width * opened.height > MAX_CELLS:
                raise too_large
            if opened.mode.startswith("I"):  # 16 bits, which Pillow's own conversion would clip
                return (np.asarray(opened)[::-1] >> 8).astype(np.uint8), None
            if opened.mode == "L" and "transparency" not in opened.info:
                return np.asarray(opened)[::-1], None
            both = np.asarray(opened.convert("RGBA").convert("LA"))[::-1]
            return both[..., 0], both[..., 1] < 255
    except Image.DecompressionBombError:
        raise too_large from None
    except Image.UnidentifiedImageError:
        raise UserError(f"{image}, the image of {path}, cannot be read as a picture.") from None
    except (OSError, ValueError, SyntaxError) as error:
        raise UserError(f"{image}, the image of {path}, cannot be read: {error}.") from None


def _occupancy_of_greys(description: _Description) -> np.ndarray:
    greys = np.arange(256)
    if description.mode == "raw":
        return np.where(greys <= OCCUPIED, greys, UNKNOWN).astype(np.int8)
    darkness = (greys if description.negate else 255 - greys) / 255
    free, occupied = description.free_thresh, description.occupied_thresh
    between = np.round(100 * (darkness - free) / max(occupied - free, 1e-9))
    return np.select(
        [darkness <= free, darkness >= occupied],
        [FREE, OCCUPIED],
        between if description.mode == "scale" else UNKNOWN,
    ).astype(np.int8)
