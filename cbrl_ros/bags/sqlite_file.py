"""Reads a rosbag2 sqlite3 file in the order it was written, whole or not."""

import shutil
import sqlite3
from collections.abc import Container, Iterator
from contextlib import closing
from pathlib import Path

from cbrl_ros.bags.catalogue import Catalogue, Message, Topic

MAGIC = b"SQLite format 3\0"
LARGE_BYTES = 16_000
HEAD_BYTES = 12
READS_PART_OF_A_BLOB = hasattr(sqlite3.Connection, "blobopen")  # from Python 3.11
MAX_SKIPPED_ROWS = 2**20


class SqliteFile:
    def __init__(self, path: Path, catalogue: Catalogue, scratch: Path) -> None:
        self._name, self._catalogue = path.name, catalogue
        self._topics: dict[int, Topic] = {}
        self._uri = f"{path.resolve().as_uri()}?immutable=1"
        # A killed recorder leaves messages in a journal. Playing it back writes, so use a copy.
        journals = [path.with_name(path.name + ending) for ending in ("-wal", "-journal")]
        if journals := [file for file in journals if file.is_file() and file.stat().st_size]:
            for file in (path, *journals):
                shutil.copyfile(file, scratch / file.name)
            self._uri = (scratch / path.name).as_uri()

    def index(self) -> None:
        """Adds this file's topics and counts to the catalogue."""
        try:
            with closing(self._connect()) as database:
                self._read_topics(database)
                for _, topic in self._rows(database, "topic_id"):
                    if topic in self._topics:
                        self._topics[topic].count += 1
        except (sqlite3.Error, UnicodeError) as error:
            self._catalogue.note(f"{self._name} is damaged or is not a bag ({error}).")

    def messages(self, wanted: Container[Topic]) -> Iterator[Message]:
        """Of a large message that is not `wanted`, only the first bytes are read."""
        topics = self._topics
        if not topics:
            return
        ids = ",".join(str(int(id_)) for id_, topic in topics.items() if topic in wanted)
        data = f"CASE WHEN topic_id IN ({ids}) OR length(data) < {LARGE_BYTES} THEN data END"
        if not READS_PART_OF_A_BLOB:
            data = "coalesce(CAST(data AS BLOB), x'')"
        with closing(self._connect()) as database:
            for row, topic, time, content in self._rows(database, f"topic_id, timestamp, {data}"):
                if topic in topics and isinstance(time, int):
                    whole = isinstance(content, bytes)
                    yield topics[topic], time, content if whole else _head(database, row)

    def _connect(self) -> sqlite3.Connection:
        database = sqlite3.connect(self._uri, uri=True)
        database.text_factory = lambda text: text.decode(errors="replace")
        # Without this, sqlite refuses a file that is shorter than its header says.
        database.execute("PRAGMA writable_schema = ON")
        return database

    def _read_topics(self, database: sqlite3.Connection) -> None:
        definitions = {}
        if database.execute("PRAGMA table_info(message_definitions)").fetchall():
            query = "SELECT topic_type, encoded_message_definition FROM message_definitions"
            definitions = dict(database.execute(query))
        query = "SELECT id, name, type, serialization_format FROM topics"
        for id_, *texts in database.execute(query):
            name, type_name, encoding = map(str, texts)
            definition = str(definitions.get(type_name, ""))
            self._topics[id_] = self._catalogue.topic(name, type_name, encoding, definition)

    def _rows(self, database: sqlite3.Connection, columns: str) -> Iterator[tuple]:
        """Steps over a damaged part, in ever longer strides."""
        last, stride = -1, 0
        while stride < MAX_SKIPPED_ROWS:
            try:
                query = f"SELECT id, {columns} FROM messages WHERE id > ? ORDER BY id"
                for row in database.execute(query, (last + stride,)):
                    if row[0] > last:
                        last, stride = row[0], 0
                    yield row
                return
            except sqlite3.DatabaseError as error:
                stride = 2 * stride + 1
                self._catalogue.note(
                    f"{self._name} is cut short or damaged ({error}); all whole parts were read."
                )


def _head(database: sqlite3.Connection, row: int) -> bytes:
    try:
        with database.blobopen("messages", "data", row, readonly=True) as blob:
            return blob.read(HEAD_BYTES)
    except sqlite3.Error:
        return b""
