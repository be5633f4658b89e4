"""A bag's series as CSV files. Times are seconds from the start of the bag."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from cbrl_ros.bags.analysis import Analysis
from cbrl_ros.bags.events import NearMiss
from cbrl_ros.bags.series import Series
from cbrl_ros.bags.timing import TopicTiming
from cbrl_ros.report.csv_file import write_csv

TIME = "time_s"
BLOCK_ROWS = 4096


def write_tables(folder: Path, analysis: Analysis, prefix: str = "") -> None:
    drive = analysis.drive
    named = {
        "odometry": drive.odometry,
        "commands": drive.commands,
        "wanted": drive.wanted,
        "executed": drive.executed,
    }
    for name, predictions in (("critic", analysis.recorded), ("policy", analysis.of_policy)):
        if predictions:
            signals = predictions.signals
            values = np.column_stack([signals.values, predictions.followed])
            named[name] = Series((*signals.columns, "followed"), signals.time, values)
    tables: dict = {
        name: ((TIME, *series.columns), _rows(series)) for name, series in named.items() if series
    }
    if drive.ranges:
        tables["ranges"] = ((TIME, "sensor", "range_m"), _readings(drive.ranges))
        tables["near_misses"] = (NearMiss._fields, analysis.near_misses)
    if drive.guard_events:
        tables["guard_events"] = ((TIME, "event"), drive.guard_events)
    tables["topics"] = (TopicTiming._fields, drive.timings)
    for name, (columns, rows) in tables.items():
        write_csv(folder / f"{prefix}{name}.csv", columns, rows)


def _rows(series: Series) -> Iterator[list[float]]:
    for start in range(0, len(series), BLOCK_ROWS):
        block = slice(start, start + BLOCK_ROWS)
        yield from np.column_stack([series.time[block], series.values[block]]).tolist()


def _readings(ranges: list[Series]) -> Iterator[tuple[float, str, float]]:
    """A row for each reading, because each topic has times of its own."""
    for series in ranges:
        for time, _, *readings in _rows(series):
            for sensor, reading in zip(series.columns[1:], readings, strict=True):
                yield time, sensor, reading
