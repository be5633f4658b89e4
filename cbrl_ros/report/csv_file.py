"""Measurements as a CSV file."""

import csv
from collections.abc import Iterable, Sequence
from io import StringIO
from itertools import chain
from pathlib import Path

import numpy as np

from cbrl_ros.files import write_atomically

# A spreadsheet would run text that starts with one of these.
FORMULA_STARTS = tuple("=+-@\t\r")


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    text = StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in chain([columns], rows))
    write_atomically(path, text.getvalue().encode(errors="replace"))


def _cell(value: object) -> object:
    if isinstance(value, str) and value.startswith(FORMULA_STARTS):
        return f"'{value}"
    if isinstance(value, float | np.floating):
        return f"{value:.8g}" if -1e5 < value < 1e5 else f"{value:.3f}"  # a stamp keeps its ms
    return value
