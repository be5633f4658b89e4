"""What an entry of `cbrl reproduce` is given, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from matplotlib.figure import Figure

from cbrl_ros.experiments.claims import Claim

Scale = Literal["trial", "default", "paper"]


@dataclass(frozen=True)
class Request:
    """`trial` only proves that an entry runs. `seeds`, if given, replace the scale's own.

    `work` is a folder that outlives a kill, and is removed once the report is written.
    """

    scale: Scale = "default"
    seeds: Sequence[int] | None = None
    work: Path | None = None
    workers: int | None = None
    scheduler: str | None = None


@dataclass(frozen=True)
class Plot:
    """A figure and the numbers in it, which are saved as NAME.png and NAME.csv."""

    name: str
    caption: str
    figure: Figure
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]


@dataclass(frozen=True)
class Findings:
    claims: Sequence[Claim]
    plots: Sequence[Plot]
    note: str = ""
