"""Finds the models and meshes that a world names, on this computer. It downloads nothing."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from urllib.parse import quote, unquote

MODEL_PATH_VARIABLES = (
    "GZ_SIM_RESOURCE_PATH",
    "IGN_GAZEBO_RESOURCE_PATH",
    "SDF_PATH",
    "GAZEBO_MODEL_PATH",
)
FUEL_ADDRESS = re.compile(
    r"https?://[^/]+/(?:[\d.]+/)?(?P<owner>[^/]+)/models/(?P<name>[^/]+)"
    r"(?:/(?P<version>\d+|tip))?(?:/files/(?P<file>.+)|/)?"
)


class Resources:
    def __init__(self, world: Path) -> None:
        here = world.resolve().parent
        self._folders = [here, here / "models", here.parent / "models", here.parent]
        self._folders += [here.parent / media / "models" for media in ("media", "Media")]
        self._folders += [folder for name in MODEL_PATH_VARIABLES for folder in _listed(name)]
        self._folders.append(Path("~/.gazebo/models").expanduser())
        self._found: dict[tuple[str, Path], Path | None] = {}

    def locate(self, uri: str, folder: Path) -> Path | None:
        """`folder` holds the file in which `uri` is written."""
        if (uri, folder) not in self._found:
            # Unlike Path's, this test takes an overlong name as absent.
            paths = filter(os.path.exists, self._candidates(uri.replace("\\", "/"), folder))
            self._found[uri, folder] = next((path.resolve() for path in paths), None)
        return self._found[uri, folder]

    def _candidates(self, uri: str, folder: Path) -> Iterator[Path]:
        if fuel := FUEL_ADDRESS.fullmatch(unquote(uri)):
            for model in self._cached(fuel["name"], fuel["owner"], fuel["version"]):
                yield model / (fuel["file"] or "")
        scheme, _, name = uri.rpartition("://")
        if not name or scheme not in ("", "file", "model", "package"):
            return
        first, _, rest = name.partition("/")
        if scheme != "model":
            yield folder / name
        yield from (each / name for each in self._folders)
        # A model or a package that is not installed may still name its own files.
        folder = folder.resolve()
        yield from (above / rest for above in (folder, *folder.parents) if above.name == first)
        yield from (each / name for each in self._package_folders)
        if scheme == "model":
            yield from (model / rest for model in self._cached(first))

    @cached_property
    def _package_folders(self) -> list[Path]:
        shares = [prefix / "share" for prefix in _listed("AMENT_PREFIX_PATH")]
        return shares + [models for share in shares for models in sorted(share.glob("*/models"))]

    @cached_property
    def _fuel_models(self) -> list[Path]:
        """Each is CACHE/server/owner/models/name/version. The newest come first."""
        caches = [*_listed("GZ_FUEL_CACHE_PATH"), *_listed("IGN_FUEL_CACHE_PATH")]
        caches += [Path(f"~/.{tool}/fuel").expanduser() for tool in ("gz", "ignition")]
        models = [model for cache in caches for model in cache.glob("*/*/models/*/*")]
        return sorted((m for m in models if m.name.isdecimal()), key=lambda m: -int(m.name))

    def _cached(self, name: str, owner: str = "", version: str | None = None) -> list[Path]:
        return [
            model
            for model in self._fuel_models
            if model.parent.name.lower() in (name.lower(), quote(name).lower())
            and unquote(model.parents[2].name).lower() == (owner or model.parents[2].name).lower()
            and version in (None, "tip", model.name)
        ]


def _listed(variable: str) -> list[Path]:
    return [Path(folder) for folder in os.environ.get(variable, "").split(os.pathsep) if folder]
