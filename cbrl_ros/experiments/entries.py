"""The table of what `cbrl reproduce` can repeat.

A paper's module has two functions of (names of its entries, findings.Request). `minutes` gives
the expected wall time; `reproduce` yields one findings.Findings for each name, in order. It is
imported only when one of its entries is asked for.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from cbrl_ros.errors import UserError


@dataclass(frozen=True)
class Paper:
    name: str
    title: str
    module: str
    entries: dict[str, str]


PAPERS = [
    Paper(
        "esn",
        "Anticipating rewards with echo state networks (Oubbati and others, 2011)",
        "cbrl_ros.experiments.esn_paper.entries",
        {
            "fig3": "Experiment 1: predicting the penalty",
            "fig4": "Experiment 2: turning before it",
            "stability": "Stability against reservoir size and spectral radius",
        },
    ),
    Paper(
        "td3",
        "Chaos-based reinforcement learning with TD3 (Matsuki, Sakemi and Aihara, 2024)",
        "cbrl_ros.experiments.td3_paper.entries",
        {
            "fig5": "Learning curves of the three actors",
            "fig6": "Test paths during learning",
            "fig7": "Sensitivity to a shift of 0.002",
            "fig8": "Learning curves when the goal moves",
            "fig9": "Test paths when the goal moves",
            "fig10": "Success against g",
            "fig11": "Readout weights",
            "fig12": "Readout weights against g",
            "fig13": "Bypass weights when the goal moves",
            "fig14": "A random layer in place of the reservoir",
            "fig15": "The random layer when the goal moves",
            "lyapunov": "Lyapunov exponents of the reservoir and of the closed loop",
        },
    ),
]


def select(names: Sequence[str]) -> list[tuple[Paper, list[str]]]:
    """The entries that `names` ask for, by paper. A name is a paper or an entry; none is all."""
    known = [name for paper in PAPERS for name in (paper.name, *paper.entries)]
    for name in names:
        if name not in known:
            raise UserError(f"No experiment '{name}': give one of {', '.join(known)}.")
    chosen = [
        (paper, [e for e in paper.entries if not names or paper.name in names or e in names])
        for paper in PAPERS
    ]
    return [(paper, entries) for paper, entries in chosen if entries]
