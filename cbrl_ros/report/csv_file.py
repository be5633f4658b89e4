"""Measurements as a CSV file."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

# A spreadsheet would run text that starts with one of these.
FORMULA_STARTS = tuple("=+-@\t\r")


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", newline="", encoding="utf-8", errors="replace") as file:
        writer = csv.writer(file)
        writer.writerow(map(_cell, columns))
        writer.writerows(map(_cell, row) for row in rows)


def _cell(value: object) -> object:
    if isinstance(value, str) and value.startswith(FORMULA_STARTS):
        return f"'{value}"
    return f"{value:.8g}" if isinstance(value, float | np.floating) else value
