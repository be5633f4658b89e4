"""TD3-CBRL beside its peers: `gym_table.py [TASK[/LEARNER] ...]`.

Needs the packages in gym_table.txt. Finished runs are kept in --folder and are not repeated.
A time is the CPU time of a whole command on one core. Ours includes the test and the report; a
peer's ends before its test. A peer is stopped after the row's seconds, unless --unlimited is given.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import stats

HERE = Path(__file__).resolve().parent
NAMES = {
    "cbrl": "TD3-CBRL",
    "alone": "TD3-CBRL",
    "no-memory": "TD3-CBRL, `--memory 0`",
    "sb3": "SB3 TD3",
    "sbx": "SBX TD3",
    "rejax": "rejax TD3",
    "rejax-alone": "rejax TD3",
    "stacked": "SB3 TD3, 4 stacked frames",
    "recurrent": "RecurrentPPO",
}


class Row(NamedTuple):
    env_id: str
    bar: float
    steps: int
    seconds: int  # for a peer: over twice our time, or five times where the task hides something
    peers: dict[str, int]  # their steps


def hidden(stacked: int, recurrent: int) -> dict[str, int]:
    return {"stacked": stacked, "recurrent": recurrent}


def plain(steps: int) -> dict[str, int]:
    return {"sb3": steps, "sbx": steps}


REJAX = {"rejax": 10_000, "rejax-alone": 20_000}
ROWS = [
    Row("gym_hidden:PendulumNoSpeed-v0", -200, 20_000, 45, hidden(20_000, 100_000)),
    Row("gym_hidden:MountainCarNoSpeed-v0", 90, 20_000, 45, hidden(300_000, 300_000)),
    Row("gym_hidden:PendulumDelayed-v0", -300, 20_000, 45, hidden(20_000, 100_000)),
    Row("Pendulum-v1", -152, 20_000, 25, plain(20_000) | REJAX),
    Row("MountainCarContinuous-v0", 90, 20_000, 25, plain(300_000) | REJAX),
    Row("LunarLanderContinuous-v3", 207, 50_000, 45, plain(300_000)),
    Row("Reacher-v5", -6, 30_000, 30, plain(1_000_000)),
]


def output_of(*arguments: object) -> bytes:
    core = str(max(os.sched_getaffinity(0)))
    command = ["taskset", "-c", core, sys.executable, *map(str, arguments)]
    return subprocess.check_output(command, cwd=HERE)


def our_run(row: Row, learner: str, seeds: int, folder: Path) -> dict:
    if not (file := folder / "run.json").exists():
        options = [f"--seeds=0-{seeds - 1}", f"--steps={row.steps}", "--tests=1", f"--out={folder}"]
        options += ["--workers=1", *["--memory=0"] * (learner == "no-memory")]
        before = sum(os.times()[2:4])
        output_of("-m", "cbrl_ros", "gym", row.env_id, *options)
        run = {"steps": row.steps, "cpu_s": sum(os.times()[2:4]) - before}
        runs = json.loads((folder / "summary.json").read_text())["runs"]
        file.write_text(json.dumps(run | {"scores": [own["mean_return"] for own in runs]}))
    return json.loads(file.read_text())


def peer_run(row: Row, learner: str, seeds: int, seconds: int, stem: Path) -> dict:
    """rejax trains its seeds in one command. Of the others' commands, this is the mean."""
    peer, steps, runs = learner.removesuffix("-alone"), row.peers[learner], []
    for seed in [seeds - 1] if peer == "rejax" else range(seeds):
        if not (file := Path(f"{stem}-{peer}-{steps}-{seconds}-{seed}.json")).exists():
            file.write_bytes(output_of("gym_peer.py", peer, row.env_id, seed, steps, seconds))
        runs.append(json.loads(file.read_text()))
    means = {name: np.mean([run[name] for run in runs]) for name in ("steps", "cpu_s")}
    return means | {"scores": [score for run in runs for score in run["scores"]]}


def with_interval(scores: np.ndarray) -> str:
    text = f"{scores.mean():.1f}"
    if len(scores) > 1:
        text += f" ± {stats.t.ppf(0.975, len(scores) - 1) * stats.sem(scores):.1f}"
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="such as Pendulum-v1, /cbrl or Pendulum-v1/sb3")
    parser.add_argument("--folder", type=Path, default=Path("results/gym-table"))
    parser.add_argument("--seeds", type=int, default=10, help="ours and rejax's")
    parser.add_argument("--peer-seeds", type=int, default=1)
    parser.add_argument("--unlimited", action="store_true")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    print("| Task | Learner | Steps | Final score | Seeds at the bar | CPU time |")
    print("|---" * 6 + "|")
    for row in ROWS:
        task = row.env_id.split(":")[-1]
        stem = options.folder.resolve() / task
        for learner in ["cbrl", "alone", *["no-memory"] * ("stacked" in row.peers), *row.peers]:
            if not any(part in f"{task}/{learner}" for part in options.only or [""]):
                continue
            seeds = 1 if learner.endswith("alone") else options.seeds
            if learner not in row.peers:
                run = our_run(row, learner, seeds, Path(f"{stem}-{learner}-{row.steps}-{seeds}"))
            elif learner.startswith("rejax"):
                run = peer_run(row, learner, seeds, 0, stem)
            else:
                seconds = 10**9 if options.unlimited else row.seconds
                run = peer_run(row, learner, options.peer_seeds, seconds, stem)
            scores = np.array(run["scores"])
            passed = f"{row.bar}: {(scores >= row.bar).sum()} of {len(scores)}"
            cells = [task, NAMES[learner], f"{run['steps']:,.0f}", with_interval(scores), passed]
            print(f"| {' | '.join(cells)} | {run['cpu_s']:.0f} s |", flush=True)


if __name__ == "__main__":
    main()
