"""Runs, cut into blocks for the workers. With a work folder, they carry on after a kill."""

import signal
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cbrl_ros.arrays import parts_of
from cbrl_ros.control.policy import parse_policy
from cbrl_ros.errors import UserError
from cbrl_ros.experiments.block import VERSION, Block, Run, work_on
from cbrl_ros.experiments.workers import block_count, local_cores, on_cluster, on_this_machine
from cbrl_ros.files import write_atomically
from cbrl_ros.progress import progress_bar
from cbrl_ros.results import POLICY
from cbrl_ros.settings import Settings, setting
from cbrl_ros.stopping import Stopped, on_stop


class Workers(Settings):
    workers: int = setting(0, "Processes; 0 is one for each core.", low=0, high=1024)
    scheduler: str = setting("", "The address of a dask.distributed cluster.")


@dataclass(frozen=True)
class Result:
    """One seed's. `measures` have a row for each test, which came after so many `steps`."""

    seed: int
    steps: list[int]
    measures: dict[str, NDArray]
    history: dict[str, NDArray]
    policy: Any  # None with a reservoir or an actor of your own

    @property
    def scores(self) -> list[float]:
        return list(map(float, self.measures["score"]))

    @property
    def score(self) -> float:
        return self.scores[-1]


class StoppedEarly(Stopped):
    """`results` are those of the seeds that had begun, as far as they came."""

    def __init__(self, number: int, results: list[list[Result]]) -> None:
        super().__init__(number)
        self.results = results


def execute(
    runs: Sequence[Run],
    work: Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> list[list[Result]]:
    """Each run's results, in the order of its seeds. They do not depend on the blocks.

    Checkpoints go into `work`, and the newest policies into the folder above it.
    """
    pool = Workers.checked({"workers": workers or 0, "scheduler": scheduler or ""})
    on_gpu = any(getattr(run.agent.settings, "device", "") == "cuda" for run in runs)
    count = (pool.workers or 1) if scheduler else 1 if on_gpu else pool.workers or local_cores()
    ledgers = [_Ledger(run, work, f"run{index}") for index, run in enumerate(runs)]
    planned = [(ledger, block) for ledger in ledgers for block in ledger.blocks(count)]
    planned.sort(key=lambda each: -len(each[1].rows) * each[1].run.steps)
    blocks, steps_done = [block for _, block in planned], [0] * len(planned)
    signals: list[int] = []

    def on_signal(number: int) -> None:
        """After the first, the workers make a last checkpoint. A second Ctrl-C does not wait."""
        if signals and number == signal.SIGINT:
            raise Stopped(number)
        signals.append(number)

    if scheduler:
        messages: Any = on_cluster(work_on, blocks, scheduler, lambda: bool(signals))
    else:
        messages = on_this_machine(work_on, blocks, count, lambda: bool(signals))
    label = "Training" if runs[0].tests else "Driving"
    total = sum(len(block.rows) * block.run.steps for block in blocks)
    with on_stop(on_signal), closing(messages), progress_bar(label, total or 1) as advance:
        for index, (step, checkpoint) in messages:
            ledger, block = planned[index]
            if checkpoint:
                ledger.keep(block, checkpoint)
            advance((step - steps_done[index]) * len(block.rows))
            steps_done[index] = step
    results = [[ledger.results[row] for row in sorted(ledger.results)] for ledger in ledgers]
    if signals:
        raise StoppedEarly(signals[0], results)
    return results


class _Ledger:
    """What has been done of one run."""

    def __init__(self, run: Run, work: Path | None, name: str) -> None:
        self._run, self._work, self._name = run, work, name
        self.results: dict[int, Result] = {}

    def blocks(self, workers: int) -> Iterator[Block]:
        """Those that are not done. One with a checkpoint stays together, whatever `workers` is."""
        run, checkpoints = self._run, self._work is not None
        for path in sorted(self._work.glob(f"{self._name}-*.npz")) if self._work else ():
            with np.load(path) as saved:
                if saved["version"] > VERSION:
                    raise UserError(f"{path} is from a newer cbrl_ros; upgrade to carry on.")
                self._note(saved)
                if not saved["done"]:
                    yield Block(run, saved["rows"].tolist(), checkpoints, path.read_bytes())
        fresh = [row for row in range(len(run.agent.seeds)) if row not in self.results]
        count = block_count(len(fresh), run.agent.largest_block(run.learning_steps), workers)
        yield from (Block(run, fresh[first::count], checkpoints) for first in range(count))

    def keep(self, block: Block, checkpoint: bytes) -> None:
        saved = np.load(BytesIO(checkpoint))
        block.saved = None if saved["done"] else checkpoint
        self._note(saved)
        if self._work:
            write_atomically(self._work / f"{self._name}-{block.rows[0]}.npz", checkpoint)

    def _note(self, saved: Mapping[str, NDArray]) -> None:
        run, seeds = self._run, self._run.agent.seeds
        tests, policies = parts_of(saved, "tests"), parts_of(saved, "policy")
        history = {} if run.tests else parts_of(saved, "history")
        for place, row in enumerate(saved["rows"].tolist()):
            content = policies[str(place)].tobytes() if policies else b""
            names = [POLICY] * (row == 0) + [f"policy_{seeds[row]}.npz"] * (len(seeds) > 1)
            for name in names if content and self._work else ():
                write_atomically(self._work.parent / name, content)  # type: ignore[union-attr]
            measures = parts_of(tests, place)
            self.results[row] = Result(
                seeds[row],
                list(run.tests[: len(measures.get("wall_s", ()))]),
                measures,
                {name: columns[:, place] for name, columns in history.items()},
                parse_policy(content) if content and run.tests else None,
            )
