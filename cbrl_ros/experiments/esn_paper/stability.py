"""The study that the paper leaves open: stability against reservoir size and spectral radius.

In Experiment 1 the critic does not steer, so one recorded drive serves every critic.
"""

from collections.abc import Sequence
from functools import partial
from itertools import product

import numpy as np
from matplotlib.figure import Figure

from cbrl_ros.arrays import Floats
from cbrl_ros.control.anticipation.critic import (
    CriticInput,
    PaperCritic,
    Transition,
    draw_reservoir,
)
from cbrl_ros.control.anticipation.experiments import Predicting
from cbrl_ros.experiments.claims import Claim, share
from cbrl_ros.experiments.esn_paper.measures import r_squared, scored_rows, true_return
from cbrl_ros.experiments.esn_paper.records import drive, split_records
from cbrl_ros.experiments.esn_paper.study import RULES, EsnStudy, blocks
from cbrl_ros.experiments.findings import Findings, Plot
from cbrl_ros.learning.reservoir import EchoStateNetwork
from cbrl_ros.progress import progress_bar
from cbrl_ros.report.page import new_figure
from cbrl_ros.sim.drive import DriveSimulator

SIZES = {"trial": (6, 16), "default": (6, 16, 32, 64, 128), "paper": (6, 16, 32, 64, 128, 256)}
RADII = (0.1, 0.3, 0.6, 0.9, 1.2)
PAPER_SIZE, PAPER_RADIUS, SMALL_RADII = 0, RADII.index(0.6), slice(0, 2)
UNSTABLE = 10  # times the largest true return
NOTICEABLE = 0.1  # 'many times' is taken to mean at least this share more seeds
CACHED_NUMBERS = 100_000
NOTE = (
    f"A run is unstable if |Ĵ| ever passes {UNSTABLE} times the largest true return. Every critic "
    "learns from the same drive of Experiment 1, so a seed sets only the reservoir."
)


def cost(size: int) -> float:
    """Seconds for one seed under all rules and radii, on a core of 2025."""
    return 0.05 + 3e-5 * size**2


class RecordedEpisodes:
    def __init__(self, study: EsnStudy) -> None:
        self._study, seeds = study, study.seeds[:1]
        experiment = Predicting(study.profile, study.settings, seeds)
        moments, self._steps = [], []
        for moment in drive(experiment, DriveSimulator(study.world, study.profile, seeds)):
            moments.append(moment)
            self._steps.append((experiment.critic_input, experiment.transition))
        [record] = split_records(experiment, seeds, moments, None)
        self._truth, self._scored = true_return(record), scored_rows(record)

    def score(self, seeds: Sequence[int], size: int) -> Floats:
        """The largest |Ĵ| in largest true returns, and the frozen R²: (2, rules, radii, seeds)."""
        settings = self._study.settings.changed(neurons=size, spectral_radius=1)
        unit = draw_reservoir(settings, seeds, self._study.profile.sensor_count)
        reservoir = EchoStateNetwork(
            np.concatenate([radius * unit.recurrent for radius in RADII]),
            *(np.concatenate([w] * len(RADII)) for w in (unit.sensory, unit.motor, unit.bias)),
        )
        scores = [
            self._score(PaperCritic(reservoir, settings.changed(**rule), Predicting.MEMORY))
            for rule in RULES.values()
        ]
        return np.stack(scores, axis=1).reshape(2, len(RULES), len(RADII), len(seeds))

    def scores(self, seeds: Sequence[int], size: int) -> dict[str, Floats]:
        return {"scores": self.score(seeds, size)}

    def _score(self, critic: PaperCritic) -> Floats:
        count = critic.count
        values = np.empty((count, len(self._steps)))
        for step, (critic_input, transition) in enumerate(self._steps):
            values[:, step], _ = critic.step(
                CriticInput._make(field.repeat(count, axis=0) for field in critic_input),
                Transition._make(field.repeat(count) for field in transition),
            )
        peak = np.abs(values).max(axis=1) / np.abs(self._truth).max()
        return np.stack([peak, r_squared(values[:, self._scored], self._truth[self._scored])])


def findings(study: EsnStudy) -> Findings:
    sizes, seeds, replay = SIZES[study.scale], study.stability_seeds, RecordedEpisodes(study)
    by_size = []
    with progress_bar("Stability", len(seeds) * sum(map(cost, sizes))) as advance:
        for size in sizes:
            scores = []
            for block in blocks(seeds, max(1, CACHED_NUMBERS // size**2)):
                work = partial(replay.scores, block, size)
                scores.append(study.remembered([size, list(block)], work)["scores"])
                advance(len(block) * cost(size))
            by_size.append(np.concatenate(scores, axis=-1))
    peaks, fits = np.stack(by_size, axis=2)
    unstable = peaks > UNSTABLE
    claims = [
        claim for rule, flags in zip(RULES, unstable, strict=True) for claim in _claims(rule, flags)
    ]
    runs = zip(product(RULES, sizes, RADII, seeds), peaks.flat, fits.flat, strict=True)
    rows = [(*run, peak, fit) for run, peak, fit in runs]
    columns = ("rule", "neurons", "spectral_radius", "seed", "peak_over_true", "r_squared")
    figure = _maps(sizes, unstable.mean(axis=3), np.median(fits, axis=3))
    caption = f"Share of unstable runs, and median R², of {len(seeds)} seeds in each cell."
    return Findings(claims, [Plot("stability", caption, figure, columns, rows)], NOTE)


def _claims(rule: str, unstable: np.ndarray) -> list[Claim]:
    """`unstable` is (sizes, radii, seeds)."""
    baseline = share(unstable[PAPER_SIZE, PAPER_RADIUS])
    suspects = {
        "more than 15 neurons": unstable[PAPER_SIZE + 1 :, PAPER_RADIUS],
        "a spectral radius of 0.1 or 0.3": unstable[PAPER_SIZE, SMALL_RADII],
    }
    return [
        Claim(
            f"{rule}: the critic often loses stability with {cause}.",
            "share of seeds unstable at any of these, less that at the paper's settings",
            share(flags.any(axis=0)).minus(baseline),
            above=NOTICEABLE,
            form=".2f",
        )
        for cause, flags in suspects.items()
    ]


def _maps(sizes: Sequence[int], unstable: Floats, fits: Floats) -> Figure:
    figure = new_figure(9, 5.2)
    kinds = (("unstable", unstable, "Reds"), ("R²", fits, "Blues"))
    for panels, (name, tables, colours) in zip(figure.subplots(2, len(RULES)), kinds, strict=True):
        for axes, rule, table in zip(panels, RULES, tables, strict=True):
            axes.imshow(table, cmap=colours, vmin=0, vmax=1, origin="lower", aspect="auto")
            for (row, column), value in np.ndenumerate(table):
                text, colour = f"{value:.2f}" if value >= 0 else "< 0", "w" if value > 0.6 else "k"
                axes.text(column, row, text, ha="center", va="center", color=colour, size=8)
            axes.set_xticks(range(len(RADII)), map(str, RADII))
            axes.set_yticks(range(len(sizes)), map(str, sizes))
            axes.set(title=f"{rule}: {name}", xlabel="spectral radius")
        panels[0].set_ylabel("neurons")
    return figure
