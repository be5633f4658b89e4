"""What the entries share: the paper's robot in the dead end, at the size that was asked for."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from cbrl_ros.arrays import Floats, grouped, npz_bytes, parts_of
from cbrl_ros.control.anticipation.episodes import Moment
from cbrl_ros.control.anticipation.experiments import make_experiment
from cbrl_ros.control.anticipation.settings import AnticipationSettings
from cbrl_ros.experiments.esn_paper.records import AlleyRecord, simulate
from cbrl_ros.experiments.findings import Request
from cbrl_ros.experiments.resuming import fingerprint
from cbrl_ros.files import write_atomically
from cbrl_ros.progress import Advance, progress_bar
from cbrl_ros.robot.profile import load_profile
from cbrl_ros.worlds.loading import load_world

RULES: dict[str, dict[str, Any]] = {
    "LSTD": {"rule": "lstd"},
    "RLS, forgetting 0.99": {"rule": "rls", "forgetting": 0.99},
    "RLS, forgetting 0.95": {"rule": "rls", "forgetting": 0.95},
}
BLOCK_SEEDS = 100
STABILITY_SEEDS = 40  # at the default scale


class EsnStudy:
    def __init__(self, request: Request) -> None:
        self.scale, self._work = request.scale, request.work
        trial = request.scale == "trial"
        self.seeds = request.seeds or range(3 if trial else 100)
        all_of_them = request.seeds or request.scale == "paper"
        self.stability_seeds = self.seeds if all_of_them else self.seeds[:STABILITY_SEEDS]
        self.settings = AnticipationSettings(episodes=3) if trial else AnticipationSettings()
        self.world, self.profile = load_world("dead_end"), load_profile("khepera")

    def run(self, label: str, **changes: Any) -> list[AlleyRecord]:
        settings, result = self.settings.changed(**changes), []
        with progress_bar(label, len(self.seeds)) as advance:
            for block in blocks(self.seeds, BLOCK_SEEDS):
                work = partial(self._simulate, settings, block, advance)
                arrays = self.remembered([settings.model_dump(), list(block)], work)
                experiment = make_experiment(self.profile, settings, block[:1])
                for row, seed in enumerate(block):
                    own = parts_of(arrays, row)
                    ended, touching = int(own.pop("ended")), own.pop("touching")
                    result.append(AlleyRecord(experiment, seed, ended, Moment(**own), touching))
        return result

    def remembered(self, key: object, work: Callable[[], Mapping[str, Any]]) -> dict[str, Any]:
        """Some seconds of work, which a run that was killed does not do again."""
        if self._work is None:
            return dict(work())
        if not (path := self._work / f"esn-{fingerprint(key)}.npz").exists():
            write_atomically(path, npz_bytes(work()))
        return dict(np.load(path))

    def _simulate(
        self, settings: AnticipationSettings, seeds: Sequence[int], advance: Advance
    ) -> dict[str, Any]:
        records = simulate(self.world, self.profile, settings, seeds, advance)
        each = (r.steps._asdict() | {"ended": r.ended, "touching": r.touching} for r in records)
        return grouped(**{str(row): arrays for row, arrays in enumerate(each)})


def blocks(seeds: Sequence[int], size: int) -> list[Sequence[int]]:
    return [seeds[first : first + size] for first in range(0, len(seeds), size)]


def draw_quartiles(axes: Axes, values: Floats, label: str) -> Floats:
    """`values` are (seeds, episodes), with NaN for none. Gives the quartiles (3, episodes)."""
    quartiles = np.full((3, values.shape[1]), np.nan)
    known = np.isfinite(values).any(axis=0)
    quartiles[:, known] = np.nanpercentile(values[:, known], [25, 50, 75], axis=0)
    episodes = 1 + np.arange(values.shape[1])
    [line] = axes.plot(episodes, quartiles[1], label=label)
    axes.fill_between(episodes, *quartiles[::2], color=line.get_color(), alpha=0.2, linewidth=0)
    axes.set_xlabel("episode")
    return quartiles
