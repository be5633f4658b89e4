"""Opens a bag as people have it: a folder or a file, split, compressed or damaged.

The storage files alone say what is there. metadata.yaml is often missing or wrong, and serves
only to tell which files belong together.
"""

import re
import shutil
from collections.abc import Container, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import zstandard
from mcap.writer import MCAP0_MAGIC

from cbrl_ros.bags import sqlite_file
from cbrl_ros.bags.catalogue import Catalogue, Message, Topic
from cbrl_ros.bags.mcap_file import McapFile
from cbrl_ros.errors import UserError
from cbrl_ros.files import read_yaml
from cbrl_ros.results import BAG, SETTINGS

METADATA = "metadata.yaml"
STORAGE_NAME = re.compile(r"(?!\._)(.*?)(?:_(\d+))?\.(?:mcap|db3|sqlite3)(\.zstd?)?", re.IGNORECASE)
OTHER_FILES = {
    b"#ROSBAG": "is a ROS 1 bag; convert it with rosbags-convert",
    b"version https://": "is a Git LFS pointer; fetch the bag with git lfs pull",
}


class Bag:
    def __init__(self, path: Path, scratch: Path) -> None:
        self.path, self._scratch = path, scratch
        self.catalogue = Catalogue()
        opened = map(self._open, _storage_files(path, self.catalogue))
        self._files = [file for file in opened if file]
        for file in self._files:
            file.index()

    @property
    def topics(self) -> list[Topic]:
        return sorted(self.catalogue.topics.values(), key=lambda topic: topic.name)

    def messages(self, wanted: Container[Topic]) -> Iterator[Message]:
        """Of every topic, in the order of arrival. Those not `wanted` may be cut to their stamp."""
        return chain.from_iterable(file.messages(wanted) for file in self._files)

    def first(self, topic: Topic) -> bytes:
        return next((data for of, _, data in self.messages({topic}) if of is topic), b"")

    def _open(self, path: Path) -> McapFile | sqlite_file.SqliteFile | None:
        try:
            with path.open("rb") as file:
                magic = file.read(16)
        except OSError as error:
            raise UserError(f"Cannot read {path}: {error.strerror}.") from None
        if magic.startswith(zstandard.FRAME_HEADER):
            return self._open(self._decompress(path))
        if magic.startswith(MCAP0_MAGIC):
            return McapFile(path, self.catalogue)
        if magic == sqlite_file.MAGIC:
            return sqlite_file.SqliteFile(path, self.catalogue, Path(mkdtemp(dir=self._scratch)))
        known = (text for start, text in OTHER_FILES.items() if magic.startswith(start))
        problem = next(known, "is neither MCAP nor sqlite3" if magic else "is empty")
        self.catalogue.note(f"{path.name} {problem}.")
        return None

    def _decompress(self, path: Path) -> Path:
        target = Path(mkdtemp(dir=self._scratch), path.stem)
        with path.open("rb") as packed, target.open("wb") as plain:
            source = zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True)
            try:
                shutil.copyfileobj(source, plain)
            except zstandard.ZstdError as error:
                self.catalogue.note(f"{path.name} is damaged ({error}); its start was read.")
        return target


@contextmanager
def open_bag(path: str | Path) -> Iterator[Bag]:
    """`path` is a bag's folder, one of its files, or the result folder that holds it."""
    with TemporaryDirectory(prefix="cbrl-bag-") as scratch:
        yield Bag(Path(path).expanduser(), Path(scratch))


def _storage_files(path: Path, catalogue: Catalogue) -> list[Path]:
    if not path.exists():
        raise UserError(f"No bag {path}: give a bag's folder, or its .mcap or .db3 file.")
    if path.is_file() and path.name != METADATA:
        return [path]
    folder = path.parent if path.is_file() else path
    names = [STORAGE_NAME.fullmatch(file.name) for file in folder.iterdir() if file.is_file()]
    # A file wins over a compressed copy of itself, which a kill may have left unfinished.
    ordered = sorted(filter(None, names), key=lambda name: bool(name[3]), reverse=True)
    parts = {(name[1], int(name[2] or -1)): folder / name[0] for name in ordered}
    if (folder / BAG).is_dir() and (not parts or (folder / SETTINGS).is_file()):
        return _storage_files(folder / BAG, catalogue)
    listed = _listed_parts(folder, catalogue)
    if not parts:
        inner = sorted(str(file.parent) for file in folder.glob(f"*/{METADATA}"))
        fix = f"give one of {', '.join(inner)}" if inner else "give the folder of a ROS 2 bag"
        if listed:
            fix = f"{METADATA} names {', '.join(listed.values())}, so copy that here too"
        raise UserError(f"{folder} holds no .mcap or .db3 file: {fix}.")
    recordings = {stem for stem, _ in parts}
    if named := recordings & {stem for stem, _ in listed}:
        for part in sorted(listed.keys() - parts.keys()):
            catalogue.note(f"{listed[part]} is named in {METADATA} but is missing.")
        for part in sorted(part for part in parts if part[0] not in named):
            catalogue.note(f"{parts.pop(part).name} belongs to another recording and was skipped.")
    elif len(recordings) > 1:
        files = ", ".join(sorted(file.name for file in parts.values()))
        raise UserError(f"{folder} holds several recordings ({files}): give the files you mean.")
    return [parts[part] for part in sorted(parts)]


def _listed_parts(folder: Path, catalogue: Catalogue) -> dict[tuple[str, int], str]:
    if not (folder / METADATA).exists():
        return {}
    try:
        paths = read_yaml(folder / METADATA)["rosbag2_bagfile_information"]["relative_file_paths"]
        names = [STORAGE_NAME.fullmatch(Path(path).name) for path in paths]
    except (UserError, KeyError, TypeError):
        catalogue.note(f"{METADATA} cannot be read, and was not needed.")
        return {}
    return {(name[1], int(name[2] or -1)): name[0] for name in names if name}
