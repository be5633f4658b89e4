"""The anticipation paper's entries."""

from collections.abc import Iterator, Sequence

from cbrl_ros.experiments.esn_paper import predicting, stability, turning
from cbrl_ros.experiments.esn_paper.study import EsnStudy
from cbrl_ros.experiments.findings import Findings, Request

ENTRIES = {"fig3": predicting.findings, "fig4": turning.findings, "stability": stability.findings}


def minutes(names: Sequence[str], request: Request) -> float:
    """On one core of 2025."""
    study = EsnStudy(request)
    all_sizes = sum(map(stability.cost, stability.SIZES[study.scale]))
    seconds = {
        "fig3": 0.07 * len(study.seeds),
        "fig4": 0.33 * len(study.seeds),
        "stability": all_sizes * len(study.stability_seeds),
    }
    return sum(seconds[name] for name in names) / 60


def reproduce(names: Sequence[str], request: Request) -> Iterator[Findings]:
    study = EsnStudy(request)
    return (ENTRIES[name](study) for name in names)
