"""The TD3-CBRL paper's entries: what each needs trained, and what makes its findings."""

from collections.abc import Callable, Iterator, Sequence

from cbrl_ros.experiments.findings import Findings, Request
from cbrl_ros.experiments.goal.runs import Sweep
from cbrl_ros.experiments.goal.training import run_sweeps
from cbrl_ros.experiments.td3_paper import chaos, learning, radius, relearning
from cbrl_ros.experiments.td3_paper.study import (
    CBRL,
    MLP,
    ORDINARY,
    RANDOM,
    RANDOM_CHANGE,
    STRONG,
    Setup,
    Sweeps,
    Variant,
)
from cbrl_ros.experiments.workers import local_cores

SECONDS_PER_AGENT_STEP = 70e-6  # with its share of the tests, on one core of 2025


def _entries(study: Sweeps) -> dict[str, tuple[Callable[[Sweeps], Findings], Sequence[Setup]]]:
    radii = study.against_g("goal")
    return {
        "fig5": (learning.figure_5, [CBRL, MLP, ORDINARY]),
        "fig6": (learning.figure_6, [CBRL, MLP, ORDINARY]),
        "fig7": (learning.figure_7, [CBRL, MLP]),
        "fig8": (relearning.figure_8, relearning.BOTH),
        "fig9": (relearning.figure_9, relearning.BOTH),
        "fig10": (radius.figure_10, [*radii, *study.against_g("change"), *study.against_g("long")]),
        "fig11": (radius.figure_11, [CBRL, STRONG]),
        "fig12": (radius.figure_12, radii),
        "fig13": (relearning.figure_13, relearning.BOTH),
        "fig14": (learning.figure_14, [CBRL, RANDOM]),
        "fig15": (relearning.figure_15, [RANDOM_CHANGE]),
        "lyapunov": (chaos.lyapunov, [*radii, *chaos.OVER_LEARNING]),
    }


def _jobs(names: Sequence[str], study: Sweeps) -> dict[tuple[Variant, str], Sweep]:
    entries = _entries(study)
    return study.jobs((setup for name in names for setup in entries[name][1]), "lyapunov" in names)


def minutes(names: Sequence[str], request: Request) -> float:
    steps = sum(len(job.agents) * job.task.steps for job in _jobs(names, Sweeps(request)).values())
    return steps * SECONDS_PER_AGENT_STEP / 60 / (request.workers or local_cores())


def reproduce(names: Sequence[str], request: Request) -> Iterator[Findings]:
    study = Sweeps(request)
    jobs = _jobs(names, study)
    results = run_sweeps(list(jobs.values()), request.work, request.workers, request.scheduler)
    for (task, actor), runs in zip(jobs, results, strict=True):
        study.add(task, actor, runs)
    entries = _entries(study)
    return (entries[name][0](study) for name in names)
