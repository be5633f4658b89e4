"""One pass over a bag: when each message came, and the numbers in those that we use."""

from array import array
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.bags.bag import Bag
from cbrl_ros.bags.catalogue import Topic
from cbrl_ros.bags.messages import UNREADABLE, decode, is_stamped, plain
from cbrl_ros.progress import progress_bar

SECOND = 10**9
JITTER_NS = SECOND  # a message may be logged this much before the one ahead of it
LEAP_NS = 10 * SECOND
LONGEST_SILENCE_NS = 86_400 * SECOND  # any longer, and the clock was set
PROGRESS_MESSAGES = 20_000
HEAD = np.dtype([("encoding", ">u2"), ("options", "u2"), ("sec", "<i4"), ("nanosec", "<u4")])


class Reader(NamedTuple):
    """`read` gives one number for each column, from a decoded message."""

    columns: tuple[str, ...]
    read: Callable[[Any], Sequence[float]]


@dataclass(frozen=True)
class Series:
    columns: tuple[str, ...]
    time: Floats  # (rows,): seconds since the bag began, never falling
    values: Floats  # (rows, columns)

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, column: str) -> Floats:
        return self.values[:, self.columns.index(column)]

    @property
    def period(self) -> float:
        return usual_interval(self.time)


def usual_interval(time: Floats) -> float:
    return float(np.median(np.diff(time))) if len(time) > 1 else 0.0


@dataclass(frozen=True)
class Track:
    """A topic's messages. `series` has no columns where they were not decoded."""

    series: Series
    stamps: Floats  # NaN where there is none
    lags: Floats  # time of recording minus stamp, whether or not they are on one clock


@np.errstate(invalid="ignore")  # damage can make a NaN of the kind that signals
def read_tracks(bag: Bag, readers: Mapping[Topic, Reader]) -> dict[Topic, Track]:
    """For each topic that has messages."""
    buffers = {topic: _TopicBuffer(topic, readers.get(topic)) for topic in bag.topics}
    clock = _SteadyClock()
    with progress_bar("Reading", sum(topic.count for topic in buffers)) as advance:
        for number, (topic, time, data) in enumerate(bag.messages(readers), 1):
            if topic not in buffers:
                buffers[topic] = _TopicBuffer(topic, None)
            messages = buffers[topic]
            messages.add(clock.steady(time, messages.latest), data)
            if not number % PROGRESS_MESSAGES:
                advance(PROGRESS_MESSAGES)
    if clock.jumps:
        bag.catalogue.note(
            f"The recorder's clock jumped ({len(clock.jumps)} times); the parts were joined end "
            "to end."
        )
    for topic, messages in buffers.items():
        if messages.unreadable:
            bag.catalogue.note(
                f"{messages.unreadable} messages on {topic.name} are not valid {topic.type} "
                "and were skipped."
            )
    buffers = {topic: messages for topic, messages in buffers.items() if messages.times}
    start = min((np.asarray(messages.times).min() for messages in buffers.values()), default=0)
    return {topic: buffers.pop(topic).track(start, clock) for topic in list(buffers)}


class _SteadyClock:
    """Closes up the jumps in the times of recording: a simulator's reset, or a clock being set."""

    def __init__(self) -> None:
        self.latest = -1
        self.offset = 0
        self.jumps: list[tuple[int, int]] = []  # when, and the offset from then on

    def steady(self, logged: int, last_of_topic: int) -> int:
        time = logged + self.offset
        # A bag may also be written topic by topic, so only a topic's own times show a reset.
        if time < last_of_topic - JITTER_NS or (
            time > self.latest + LEAP_NS and self._was_set(time)
        ):
            self.offset += self.latest + 1 - time
            self.jumps.append((self.latest + 1, self.offset))
            time = self.latest + 1
        if time > self.latest:
            self.latest = time
        return time

    def _was_set(self, time: int) -> bool:
        """On sim time, a recorder logs zero until it hears the clock."""
        return self.latest == 0 or 0 < self.latest < time - LONGEST_SILENCE_NS

    def as_logged(self, times: Any) -> Floats:
        """In seconds."""
        starts, offsets = np.array([(-np.inf, 0), *self.jumps], float).T
        logged: Floats = (times - offsets[np.searchsorted(starts, times, "right") - 1]) / SECOND
        return logged


class _TopicBuffer:
    def __init__(self, topic: Topic, reader: Reader | None) -> None:
        self._type, self._reader = topic.type, reader
        self._stamped = topic.encoding == "cdr" and is_stamped(topic)
        self.times = array("q")
        self.latest = self.unreadable = 0
        self._heads = bytearray()
        self._values = array("d")

    def add(self, time: int, data: bytes) -> None:
        if self._reader:
            try:
                data = plain(data)
                row = self._reader.read(decode(data, self._type))
            except UNREADABLE:
                row = ()
            if len(row) != len(self._reader.columns):
                self.unreadable += 1
                return
            self._values.extend(row)
        self.times.append(time)
        self.latest = time
        if self._stamped:
            self._heads += data[:12].ljust(12, b"\xff")

    def track(self, start: int, clock: _SteadyClock) -> Track:
        times = np.asarray(self.times)
        order = np.argsort(times, kind="stable") if (np.diff(times) < 0).any() else slice(None)
        columns = self._reader.columns if self._reader else ()
        values = np.asarray(self._values).reshape(len(times), len(columns))
        series = Series(columns, (times[order] - start) / SECOND, values[order])
        if not self._stamped:
            return Track(series, *[np.broadcast_to(np.nan, len(times))] * 2)
        stamps = _stamps(self._heads)
        return Track(series, stamps[order], (clock.as_logged(times) - stamps)[order])


def _stamps(heads: bytearray) -> Floats:
    head = np.frombuffer(heads, HEAD)
    little, big = (part["sec"] + part["nanosec"] * 1e-9 for part in (head, head.byteswap()))
    stamps = np.select([head["encoding"] == 1, head["encoding"] == 0], [little, big], np.nan)
    return np.where(stamps == 0, np.nan, stamps)
