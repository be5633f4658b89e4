"""Each topic's rate, gaps and delay."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.bags.catalogue import Topic
from cbrl_ros.bags.messages import CLOCK
from cbrl_ros.bags.series import Track

GAP_INTERVALS = 2.5
ANOTHER_CLOCK_S = 3600.0


class TopicTiming(NamedTuple):
    topic: str
    type: str
    messages: int
    rate_hz: float | None = None
    gaps: int | None = None
    longest_interval_s: float | None = None
    median_delay_s: float | None = None
    longest_delay_s: float | None = None
    remark: str = ""


def topic_timings(topics: Sequence[Topic], tracks: Mapping[Topic, Track]) -> list[TopicTiming]:
    clock = next((track for topic, track in tracks.items() if topic.type == CLOCK), None)
    return [
        _timing(topic, tracks[topic], clock)
        if topic in tracks
        else TopicTiming(topic.name, topic.type, 0)
        for topic in topics
    ]


def _timing(topic: Topic, track: Track, clock: Track | None) -> TopicTiming:
    time = track.series.time
    rate = gaps = longest = None
    if time[-1] > time[0]:
        intervals = np.diff(time)
        rate, longest = float(1 / intervals.mean()), float(intervals.max())
        # Not the median, which is near zero for a topic that comes in bursts.
        usual = max(np.percentile(intervals, 90), np.median(intervals[intervals > 0]))
        gaps = int((intervals > GAP_INTERVALS * usual).sum())
    delays, remarks = _delays(track, clock)
    delays = delays.round(4) + 0.0  # finer digits are noise, and adding turns -0 into 0
    median, worst = (float(np.median(delays)), float(delays.max())) if len(delays) else (None, None)
    remark = "; ".join(remarks)
    return TopicTiming(
        topic.name, topic.type, len(time), rate, gaps, longest, median, worst, remark
    )


def _delays(track: Track, clock: Track | None) -> tuple[Floats, list[str]]:
    """From each stamp to the recording of its message, with what is odd about the stamps."""
    stamped = np.isfinite(track.stamps)
    stamps, delays = track.stamps[stamped], track.lags[stamped]
    if not len(stamps):
        return delays, ["no stamps"]
    counts = {"zero stamps": (~stamped).sum(), "backward stamps": (np.diff(stamps) < 0).sum()}
    remarks = [f"{count} {what}" for what, count in counts.items() if count]
    if abs(np.median(delays)) < ANOTHER_CLOCK_S:
        return delays, remarks
    if clock:
        time = track.series.time[stamped]
        sim_time = np.interp(time, clock.series.time, clock.stamps, left=np.nan, right=np.nan)
        delays = (sim_time - stamps)[np.isfinite(sim_time)]
        if len(delays) and abs(np.median(delays)) < ANOTHER_CLOCK_S:
            return delays, [*remarks, "sim time"]
    return delays[:0], [*remarks, "stamped by another clock"]
