"""Writes a rosbag2 bag in MCAP that is whole after every flush, so a kill cannot spoil it."""

import errno
import json
import os
import struct
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from mcap.opcode import Opcode
from mcap.writer import MCAP0_MAGIC, Writer
from rosbags.typesys import Stores, get_typestore

from cbrl_ros.bags.bag import METADATA
from cbrl_ros.bags.messages import RANGE, typestore

# The index of an open file is kept in memory, so a long run is split into several files.
FLUSHES_PER_FILE = 1500
# The end of a file that has no index: readers then scan it.
PLAIN_ENDING = struct.pack("<BQ4xBQ20x", Opcode.DATA_END, 4, Opcode.FOOTER, 20) + MCAP0_MAGIC


class BagWriter:
    """Any method may raise OSError; the bag then holds all up to the last flush."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self._folder = folder
        self._counts: Counter[tuple[str, str]] = Counter()
        self._spans: list[_FileSpan] = []
        self._begin_file()

    def write(self, topic: str, type_name: str, time: int, data: bytes) -> None:
        """`time` is in nanoseconds, and `data` is the message in CDR."""
        if self._flushes >= FLUSHES_PER_FILE:
            self.close()
            self._begin_file()
        key = (topic, type_name)
        if key not in self._channels:
            self._channels[key] = self._register(topic, type_name)
        self._mcap.add_message(self._channels[key], time, data, time)
        self._counts[key] += 1
        self._spans[-1].add(time)

    def flush(self) -> None:
        self._flushes += 1
        self._mcap.flush()
        self._write_metadata()

    def close(self) -> None:
        self._mcap.finish()
        self._file.close()
        self._write_metadata()

    def _begin_file(self) -> None:
        self._spans.append(_FileSpan(f"{self._folder.name}_{len(self._spans)}.mcap"))
        self._file = _WholeFile(self._folder / self._spans[-1].file)
        self._mcap = Writer(self._file)  # type: ignore[arg-type]
        self._mcap.start(profile="ros2")
        self._schemas: dict[str, int] = {}
        self._channels: dict[tuple[str, str], int] = {}
        self._flushes = 0
        self.flush()

    def _register(self, topic: str, type_name: str) -> int:
        definition, type_hash = _description(type_name)
        if type_name not in self._schemas:
            schema = self._mcap.register_schema(type_name, "ros2msg", definition.encode())
            self._schemas[type_name] = schema
        about = {"offered_qos_profiles": "", "topic_type_hash": type_hash}
        return self._mcap.register_channel(topic, "cdr", self._schemas[type_name], about)

    def _write_metadata(self) -> None:
        partial = self._folder / f".{METADATA}.partial"
        partial.write_text(_metadata(self._spans, self._counts), encoding="utf-8")
        partial.replace(self._folder / METADATA)


class _WholeFile:
    """Each flush writes what is new and an ending, which the next flush writes over."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("xb", buffering=0)
        self._written = 0
        self._new = bytearray()

    def write(self, data: bytes) -> None:
        self._new += data

    def tell(self) -> int:
        return self._written + len(self._new)

    def flush(self) -> None:
        self._append(PLAIN_ENDING)

    def close(self) -> None:
        self._append(b"")
        os.fsync(self._file.fileno())
        self._file.close()

    def _append(self, ending: bytes) -> None:
        descriptor, content = self._file.fileno(), self._new + ending
        try:
            if os.pwrite(descriptor, content, self._written) < len(content):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        except OSError:
            with self._file:
                self._file.truncate(self._written + len(PLAIN_ENDING))
                os.pwrite(descriptor, PLAIN_ENDING, self._written)
            raise
        self._written += len(self._new)
        self._new.clear()


@dataclass
class _FileSpan:
    file: str
    first: int = 0
    last: int = 0
    count: int = 0

    def add(self, time: int) -> None:
        self.first = min(self.first, time) if self.count else time
        self.last = max(self.last, time)
        self.count += 1


@cache
def _description(type_name: str) -> tuple[str, str]:
    # Humble's Range has one field fewer, and the bag must describe the bytes that it holds.
    is_older = type_name == RANGE and os.getenv("ROS_DISTRO") == "humble"
    store = get_typestore(Stores.ROS2_HUMBLE) if is_older else typestore()
    definition, _ = store.generate_msgdef(type_name, ros_version=2)
    return definition, store.hash_rihs01(type_name)


def _metadata(spans: list[_FileSpan], counts: Counter[tuple[str, str]]) -> str:
    """Written as text, because a YAML library would hold the interpreter for several ms."""
    first = min((span.first for span in spans if span.count), default=0)
    topics = "".join(
        f"""
    - topic_metadata:
        name: {json.dumps(topic)}
        type: {type_name}
        serialization_format: cdr
        offered_qos_profiles: ""
        type_description_hash: {_description(type_name)[1]}
      message_count: {count}"""
        for (topic, type_name), count in counts.items()
    )
    files = "".join(
        f"""
    - path: {json.dumps(span.file)}
      starting_time: {{nanoseconds_since_epoch: {span.first}}}
      duration: {{nanoseconds: {span.last - span.first}}}
      message_count: {span.count}"""
        for span in spans
    )
    return f"""rosbag2_bagfile_information:
  version: 8
  storage_identifier: mcap
  starting_time: {{nanoseconds_since_epoch: {first}}}
  duration: {{nanoseconds: {max(span.last for span in spans) - first}}}
  message_count: {counts.total()}
  topics_with_message_count:{topics or " []"}
  compression_format: ""
  compression_mode: ""
  relative_file_paths: {json.dumps([span.file for span in spans])}
  files:{files}
  custom_data: ~
  ros_distro: {json.dumps(os.environ.get("ROS_DISTRO", ""))}
"""
