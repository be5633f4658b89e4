"""Reads an MCAP file in the order it was written, whole or not.

The mcap library parses each kind of record. The walk over them is ours, because the library's
gives up at a damaged chunk, drops an unfinished one, and is several times slower.
"""

import struct
import zlib
from collections.abc import Container, Iterator
from io import BytesIO
from pathlib import Path
from typing import IO, Any

import lz4.frame
import zstandard
from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode
from mcap.records import Channel, Chunk, Schema, Statistics
from mcap.writer import MCAP0_MAGIC

from cbrl_ros.bags.catalogue import Catalogue, Message, Topic

RECORD = struct.Struct("<BQ")  # opcode, length
MESSAGE = struct.Struct("<H4xq8x")  # channel, time of recording
FOOTER = struct.Struct("<BQQ12x8s")  # opcode, length, start of the summary, magic
MAX_RECORD_BYTES = 2**31
READ = {Opcode.SCHEMA, Opcode.CHANNEL, Opcode.MESSAGE, Opcode.CHUNK, Opcode.STATISTICS}
DAMAGE = (McapError, ValueError, RuntimeError, struct.error, zstandard.ZstdError)


class McapFile:
    def __init__(self, path: Path, catalogue: Catalogue) -> None:
        self._path, self._catalogue = path, catalogue
        self._schemas: dict[int, Schema] = {}
        self._channels: dict[int, Topic] = {}

    def index(self) -> None:
        """Adds this file's topics and counts to the catalogue."""
        counts = self._summarised_counts()
        if counts and counts.keys() <= self._channels.keys():
            for channel, count in counts.items():
                self._channels[channel].count += count
        else:
            for topic, _, _ in self.messages(()):
                topic.count += 1

    def messages(self, wanted: Container[Topic]) -> Iterator[Message]:
        """All of them: a chunk mixes topics, so nothing is saved by leaving some out."""
        with self._path.open("rb") as file:
            for opcode, body, whole in self._records(file, len(MCAP0_MAGIC), Opcode.DATA_END):
                try:
                    if opcode == Opcode.CHUNK:
                        yield from self._walk(_unpack(body, whole))
                    elif whole:
                        yield from self._walk(RECORD.pack(opcode, len(body)) + body)
                except DAMAGE as error:
                    if whole:
                        self._note(f"has a damaged part, which was skipped ({error})")

    def _summarised_counts(self) -> dict[int, int]:
        with self._path.open("rb") as file:
            try:
                file.seek(-FOOTER.size, 2)
                _, _, start, magic = FOOTER.unpack(file.read())
                if magic != MCAP0_MAGIC or not start:
                    return {}
                counts = {}
                for opcode, body, _ in self._records(file, start, Opcode.FOOTER):
                    if opcode == Opcode.STATISTICS:
                        counts = _parse(Statistics, body).channel_message_counts
                    else:
                        self._define(opcode, body)
            except (*DAMAGE, OSError):
                return {}
        return counts

    def _records(self, file: IO[bytes], at: int, last: int) -> Iterator[tuple[int, bytes, bool]]:
        """Opcode, body and whether that is whole, of each useful record up to opcode `last`."""
        size = file.seek(0, 2)
        while at + RECORD.size <= size:
            file.seek(at)
            opcode, length = RECORD.unpack(file.read(RECORD.size))
            if opcode in (last, Opcode.FOOTER):
                return
            if not opcode or length > MAX_RECORD_BYTES:
                self._note(f"is damaged at byte {at}; the {size - at} bytes after it were skipped")
                return
            at += RECORD.size + length
            if opcode in READ:
                yield opcode, file.read(length), at <= size
        self._note("was cut short; it was read up to its last whole message")

    def _walk(self, records: bytes) -> Iterator[Message]:
        at, size, channels = 0, len(records), self._channels
        record_at, message_at = RECORD.unpack_from, MESSAGE.unpack_from
        message, record_size, message_size = int(Opcode.MESSAGE), RECORD.size, MESSAGE.size
        while at < size:
            opcode, length = record_at(records, at)
            start = at + record_size
            at = start + length
            if at > size:
                raise ValueError("a record runs past the end of its chunk")
            if opcode == message:
                channel, time = message_at(records, start)
                if channel in channels:
                    yield channels[channel], time, records[start + message_size : at]
                else:
                    self._note("has messages whose topic is lost, which were skipped")
            else:
                self._define(opcode, records[start:at])

    def _define(self, opcode: int, body: bytes) -> None:
        if opcode == Opcode.SCHEMA:
            schema = _parse(Schema, body)
            self._schemas[schema.id] = schema
        elif opcode == Opcode.CHANNEL:
            channel = _parse(Channel, body)
            schema = self._schemas.get(channel.schema_id)
            self._channels[channel.id] = self._catalogue.topic(
                channel.topic,
                schema.name if schema else "unknown",
                channel.message_encoding,
                schema.data.decode(errors="replace") if schema else "",
            )

    def _note(self, problem: str) -> None:
        self._catalogue.note(f"{self._path.name} {problem}.")


def _parse(kind: Any, body: bytes) -> Any:
    return kind.read(ReadDataStream(BytesIO(body)))


def _unpack(body: bytes, whole: bool) -> bytes:
    """A chunk's records, or as many of them as an unfinished chunk holds."""
    chunk: Chunk = _parse(Chunk, body)
    size, records = min(chunk.uncompressed_size, MAX_RECORD_BYTES), chunk.data
    if chunk.compression == "zstd":
        records = zstandard.ZstdDecompressor().stream_reader(records).read(size)
    elif chunk.compression == "lz4":
        records = lz4.frame.LZ4FrameDecompressor().decompress(records, size)
    elif chunk.compression:
        raise ValueError(f"unknown compression {chunk.compression!r}")
    if whole and chunk.uncompressed_crc and chunk.uncompressed_crc != zlib.crc32(records):
        raise ValueError("wrong checksum")
    return records
