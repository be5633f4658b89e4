"""Many agents on the goal task, in blocks that are kept on disk as they complete."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from cbrl_ros.experiments.goal.runs import Job, Run
from cbrl_ros.experiments.goal.settings import agent_bytes
from cbrl_ros.experiments.goal.training import train_block
from cbrl_ros.experiments.resuming import fingerprint
from cbrl_ros.experiments.workers import block_count, local_cores, on_cluster, on_this_machine
from cbrl_ros.files import write_atomically
from cbrl_ros.progress import progress_bar

BLOCK_BYTES = 1e9
CACHE_BYTES = 20e6  # on the CPU, a block is quickest if what one step reads fits the cache
MAX_BLOCK = 1000


def sweep(
    jobs: Sequence[Job], work: Path, workers: int | None = None, scheduler: str | None = None
) -> list[list[Run]]:
    """The runs of each job, in the order of its agents. Those found in `work` are not redone.

    An agent's run does not depend on its block, so neither do the results on `workers`.
    """
    on_gpu = any(job.learner.device == "cuda" for job in jobs)
    workers = (workers or 1) if scheduler else 1 if on_gpu else (workers or local_cores())
    found = {_name(job): _read(job, work) for job in jobs}
    blocks = [
        block
        for job, done in zip(jobs, found.values(), strict=True)
        for block in _blocks(job, [a for a in job.agents if a not in done], workers)
    ]
    blocks.sort(key=_agent_steps, reverse=True)
    with progress_bar("Training", sum(map(_agent_steps, blocks)) or 1) as advance:
        if scheduler:
            finished = on_cluster(train_block, blocks, scheduler)
        else:
            finished = on_this_machine(train_block, blocks, workers, advance)
        for block, runs in finished:
            _write(block, runs, work)
            found[_name(block)].update(zip(block.agents, runs, strict=True))
            advance(_agent_steps(block) if scheduler else 0)
    return [[done[a] for a in job.agents] for job, done in zip(jobs, found.values(), strict=True)]


def _blocks(job: Job, agents: Sequence[tuple[int, float]], workers: int) -> Iterator[Job]:
    """Blocks of even size, and as many for each worker."""
    fitting = BLOCK_BYTES // agent_bytes(job.learner, job.task.steps)
    if job.learner.device == "cpu":
        fitting = min(fitting, CACHE_BYTES // agent_bytes(job.learner, job.learner.batch_size))
    size = min(max(fitting, 1), MAX_BLOCK)
    count = block_count(len(agents), size, workers)
    return (replace(job, agents=agents[first::count]) for first in range(count))


def _agent_steps(job: Job) -> int:
    return len(job.agents) * job.task.steps


def _name(job: Job) -> str:
    return fingerprint([job.task.model_dump(), job.learner.model_dump(), list(job.tests)])


def _write(block: Job, runs: Sequence[Run], work: Path) -> None:
    arrays: dict[str, Any] = {
        f"{row}.{name}": value
        for row, run in enumerate(runs)
        for name, value in vars(run).items()
        if np.size(value)
    }
    content = BytesIO()
    np.savez(content, **arrays)
    write_atomically(work / f"{_name(block)}-{fingerprint(block.agents)}.npz", content.getvalue())


def _read(job: Job, work: Path) -> dict[tuple[int, float], Run]:
    runs: dict[tuple[int, float], Run] = {}
    for path in work.glob(f"{_name(job)}-*.npz"):
        rows: dict[str, dict[str, Any]] = {}
        with np.load(path) as arrays:
            for key, value in arrays.items():
                row, name = key.split(".")
                rows.setdefault(row, {})[name] = value if value.ndim else value.item()
        runs |= {(row["seed"], row["g"]): Run(**row) for row in rows.values()}
    return runs
