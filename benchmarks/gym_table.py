"""TD3-CBRL beside Stable-Baselines3's TD3, one seed at a time on one core.

Needs the packages in gym_table.txt. Finished runs are kept in --folder and are not repeated.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import stats

from cbrl_ros.envs import REACH


class Task(NamedTuple):
    env_id: str
    bar: float
    our_steps: int
    peer_steps: int
    form: str


TASKS = {
    "Robot in arena": Task(REACH, 0.8, 100_000, 10_000, ".1%"),
    "Pendulum-v1": Task("Pendulum-v1", -250, 15_000, 20_000, ".0f"),
    "MountainCarContinuous-v0": Task("MountainCarContinuous-v0", 90, 15_000, 10_000, ".0f"),
    "Reacher-v5": Task("Reacher-v5", -6, 50_000, 15_000, ".1f"),
}


def is_finished(stem: Path) -> bool:
    return (stem / "summary.json").exists() or stem.with_suffix(".json").exists()


def our_run(task: Task, seed: int, steps: int, stem: Path) -> np.ndarray:
    """Rows of steps, score, wall time and CPU time."""
    if not is_finished(stem):
        command = ["reach", "train", "arena"] if task.env_id == REACH else ["gym", task.env_id]
        options = ["--seed", str(seed), "--steps", str(steps), "--out", str(stem)]
        subprocess.run([sys.executable, "-m", "cbrl_ros", *command, *options], stdout=2, check=True)
    return np.loadtxt(stem / "tests.csv", delimiter=",", skiprows=1)[:, 1:]


def peer_run(task: Task, seed: int, steps: int, stem: Path) -> np.ndarray:
    file = stem.with_suffix(".json")
    if not is_finished(stem):
        command = [Path(__file__).with_name("gym_peer.py"), task.env_id, str(seed), str(steps)]
        file.write_bytes(subprocess.check_output([sys.executable, *command]))
    return np.transpose(list(json.loads(file.read_text()).values()))


def cells(task: Task, runs: list[np.ndarray], clock: int) -> list[str]:
    last = np.array([run[-1] for run in runs])
    scores, score = last[:, 1], f"{last[:, 1].mean():{task.form}}"
    if len(runs) > 1:
        score += f" ± {stats.t.ppf(0.975, len(runs) - 1) * stats.sem(scores):{task.form}}"
    firsts = [run[run[:, 1] >= task.bar][0] for run in runs if run[:, 1].max() >= task.bar]
    first = np.median(firsts, axis=0) if firsts else None
    return [
        str(len(runs)),
        f"{last[0, 0]:,.0f}",
        score,
        f"{last[:, clock].mean():.0f} s",
        f"{task.bar:{task.form}}: {len(firsts)} of {len(runs)}",
        *(["", ""] if first is None else [f"{first[0]:,.0f}", f"{first[clock]:.1f} s"]),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path("results/gym-table"))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--peer-seeds", type=int, default=3)
    parser.add_argument("--scale", type=float, default=1.0, help="share of the steps, for a trial")
    parser.add_argument("--cpu-time", action="store_true", help="for a machine that is shared")
    parser.add_argument("--finished", action="store_true", help="only table the runs in --folder")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    time = "CPU time" if options.cpu_time else "Wall time"
    print(f"| Task | Learner | Seeds | Steps | Final score | {time} | Bar | Steps | {time} |")
    print("|---" * 9 + "|")
    for name, task in TASKS.items():
        for learner, tag, run, seeds, steps in (
            ("TD3-CBRL", "cbrl", our_run, options.seeds, task.our_steps),
            ("SB3 TD3", "sb3", peer_run, options.peer_seeds, task.peer_steps),
        ):
            steps = 10 * round(steps * options.scale / 10)
            stem = f"{tag}-{task.env_id.rpartition('/')[2]}-{steps}"
            stems = {seed: options.folder / f"{stem}-{seed}" for seed in range(seeds)}
            chosen = [s for s in stems if is_finished(stems[s]) or not options.finished]
            if not (runs := [run(task, seed, steps, stems[seed]) for seed in chosen]):
                continue
            row = [name, learner, *cells(task, runs, 3 if options.cpu_time else 2)]
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
