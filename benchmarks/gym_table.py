"""TD3-CBRL beside its peers, on one core: `gym_table.py [TASK[/LEARNER] ...]`.

Needs the packages in gym_table.txt. Finished runs are kept in --folder and are not repeated.
Our seeds train side by side, and share the time; `alone` is one seed by itself. Times are those of
training, without imports, the survey of the task and tests.
"""

import argparse
import json
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import stats

HERE = Path(__file__).resolve().parent
EPISODES = 20
ROBOT = "cbrl_ros/Reach-v0"  # its score is the percentage of goals reached
OURS = {"cbrl": [], "alone": [], "no-memory": ["--memory=0"]}
NAMES = {
    "cbrl": "TD3-CBRL",
    "alone": "TD3-CBRL, one seed alone",
    "no-memory": "TD3-CBRL, `--memory 0`",
    "sb3": "SB3 TD3",
    "sbx": "SBX TD3",
    "stacked": "SB3 TD3, 4 stacked frames",
    "recurrent": "RecurrentPPO",
}


class Row(NamedTuple):
    env_id: str
    bar: float
    steps: int
    peer_steps: int  # for TD3; the Zoo's, where it has the task
    recurrent_steps: int = 0  # the Zoo's, for RecurrentPPO; 0 if the task hides nothing

    @property
    def learners(self) -> dict[str, int]:
        ours = {"cbrl": self.steps, "alone": self.steps}
        if not self.recurrent_steps:
            return ours | dict.fromkeys(("sb3", "sbx"), self.peer_steps)
        peers = {"stacked": self.peer_steps, "recurrent": self.recurrent_steps}
        return ours | {"no-memory": self.steps} | peers


ROWS = [
    Row("gym_hidden:PendulumNoSpeed-v0", -200, 20_000, 20_000, 100_000),
    Row("gym_hidden:MountainCarNoSpeed-v0", 90, 20_000, 300_000, 300_000),
    Row("gym_hidden:LunarLanderNoSpeed-v0", 200, 50_000, 300_000, 5_000_000),
    Row("gym_hidden:PendulumDelayed-v0", -300, 30_000, 50_000, 100_000),
    Row("Pendulum-v1", -152, 20_000, 20_000),
    Row("MountainCarContinuous-v0", 90, 20_000, 300_000),
    Row("LunarLanderContinuous-v3", 207, 50_000, 300_000),
    Row("Reacher-v5", -6, 30_000, 1_000_000),
    Row(ROBOT, 80, 100_000, 10_000),
]


def our_runs(learner: str, env_id: str, seeds: int, steps: int, stem: Path) -> np.ndarray:
    """Rows of score, wall time and CPU time."""
    if not (stem / "summary.json").exists():
        gym = ["gym", env_id, f"--episodes={EPISODES}"]
        command = [*(["reach", "train", "arena"] if env_id == ROBOT else gym), *OURS[learner]]
        command += [f"--seeds=0-{seeds - 1}", f"--steps={steps}", "--tests=1", "--workers=1"]
        command = [sys.executable, "-m", "cbrl_ros", *command, f"--out={stem}"]
        subprocess.run(command, stdout=2, check=True, cwd=HERE)
    runs = np.loadtxt(stem / "tests.csv", delimiter=",", skiprows=1, ndmin=2)[:, 2:]
    runs[:, 0] *= 100 if env_id == ROBOT else 1
    runs[:, 1:] = np.unique(runs[:, 1:], axis=0).sum(axis=0) / len(runs)  # a block has one clock
    return runs


def peer_runs(learner: str, env_id: str, seeds: int, steps: int, stem: Path) -> np.ndarray:
    stem.mkdir(exist_ok=True)
    for seed in range(seeds):
        if not (file := stem / f"{seed}.json").exists():
            command = [HERE / "gym_peer.py", learner, env_id, seed, steps, EPISODES]
            file.write_bytes(subprocess.check_output([sys.executable, *map(str, command)]))
    return np.array([[*json.loads(path.read_text()).values()] for path in stem.glob("*.json")])


def with_interval(scores: np.ndarray) -> str:
    text = f"{scores.mean():.1f}"
    if len(scores) > 1:
        text += f" ± {stats.t.ppf(0.975, len(scores) - 1) * stats.sem(scores):.1f}"
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="such as Pendulum-v1, /cbrl or Pendulum-v1/sb3")
    parser.add_argument("--folder", type=Path, default=Path("results/gym-table"))
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--scale", type=float, default=1.0, help="share of the steps, for a trial")
    parser.add_argument("--cpu-time", action="store_true", help="for a machine that is shared")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    time = "CPU time" if options.cpu_time else "Wall time"
    print(f"| Task | Learner | Steps | Final score | Seeds at the bar | {time} a seed |")
    print("|---" * 6 + "|")
    for row in ROWS:
        task = re.split("[:/]", row.env_id)[-1]
        for learner, steps in row.learners.items():
            if not any(part in f"{task}/{learner}" for part in options.only or [""]):
                continue
            steps, seeds = round(steps * options.scale), 1 if learner == "alone" else options.seeds
            stem = options.folder.resolve() / f"{task}-{learner}-{steps}"
            runs = (our_runs if learner in OURS else peer_runs)(
                learner, row.env_id, seeds, steps, stem
            )
            passed = f"{row.bar}: {(runs[:, 0] >= row.bar).sum()} of {len(runs)}"
            cells = [task, NAMES[learner], f"{steps:,}", with_interval(runs[:, 0]), passed]
            cells.append(f"{runs[:, 2 if options.cpu_time else 1].mean():.0f} s")
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
