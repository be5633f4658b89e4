"""`cbrl goal`, from Python."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any
from uuid import uuid4

from cbrl_ros.errors import UserError
from cbrl_ros.experiments.goal.results import write_goal_results
from cbrl_ros.experiments.goal.runs import GoalResult, Sweep
from cbrl_ros.experiments.goal.settings import GoalSettings, SweptSettings, with_preset
from cbrl_ros.experiments.goal.training import run_of, run_sweeps
from cbrl_ros.experiments.resuming import resumable_folder
from cbrl_ros.learning.td3.layers import LayerMaker, standard_layer
from cbrl_ros.learning.td3.networks import Network
from cbrl_ros.seeds import checked_seeds
from cbrl_ros.settings import split_settings

MAX_TESTS_IN_ALL = 2_000_000


def train_goal(
    seeds: Iterable[int],
    *,
    out: str | Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    layer: LayerMaker = standard_layer,
    network: Network | None = None,
    **settings: Any,
) -> list[GoalResult]:
    """Trains one agent for each value of `g` and each seed. `settings` are those of `cbrl goal`.

    With `out`, the results are also written there, and after a kill the same call carries on.
    `layer(settings, seeds, observation_size, g)` builds a block's reservoirs, and `network` takes
    the place of the readout.
    """
    task, swept = split_settings(settings, [GoalSettings, SweptSettings])
    sweep = replace(plan(task, swept, seeds), layer=layer, network=network)
    if out is not None:
        return train_into(out, sweep, workers, scheduler)[1]
    return run_sweeps([sweep], None, workers, scheduler)[0]


def plan(task: GoalSettings, swept: SweptSettings, seeds: Iterable[int]) -> Sweep:
    learner, radii = swept.split()
    task, learner = with_preset(task, learner)
    seeds = checked_seeds(seeds)
    if len(radii) > 1 and learner.actor != "reservoir":
        raise UserError(f"g does nothing when actor is {learner.actor}; leave out the one.")
    if len(seeds) * max(len(radii), 1) * len(task.tests) > MAX_TESTS_IN_ALL:
        raise UserError(
            f"That is over {MAX_TESTS_IN_ALL:,} tests in all; raise test_every or split the sweep."
        )
    return Sweep.of(task, learner, [(seed, g) for g in radii or [learner.g] for seed in seeds])


def train_into(
    out: str | Path | None, sweep: Sweep, workers: int | None, scheduler: str | None
) -> tuple[Path, list[GoalResult]]:
    # A user's own code may have changed since a kill, so its work is never taken up again.
    own_code = sweep.layer is not standard_layer or sweep.network is not None
    command = [
        sweep.task.model_dump(),
        sweep.learner.model_dump(),
        sweep.agents,
        own_code and uuid4().hex,
    ]
    run_of(sweep)  # refuses an agent that cannot be trained, before a folder is made
    with resumable_folder(out, "goal", command) as (folder, work):
        [runs] = run_sweeps([sweep], work, workers, scheduler)
        write_goal_results(folder, sweep, runs)
    return folder, runs
