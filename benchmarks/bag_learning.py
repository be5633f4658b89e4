"""A critic learned from a bag against one learned live: python benchmarks/bag_learning.py [SEEDS]

Each seed explores the corridor for five minutes over ROS. Its bag then teaches a critic with
another reservoir, once whole and once with only ranges, odometry and commands. A third critic
learns from a scripted keyboard drive. Each then drives for two minutes from three new starts.

With --short, it shows instead what very short bags teach. That needs no ROS.
"""

import json
import subprocess
import sys
from collections import defaultdict
from contextlib import suppress
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import cbrl_ros

sys.path.append(str(Path(__file__).parents[1] / "test"))

from bag_samples import Sample, corridor_drive, explorer, keyboard, write_mcap

from cbrl_ros.bags import usability
from cbrl_ros.bags.bag import open_bag
from cbrl_ros.bags.drive import read_drive
from cbrl_ros.bags.offline_learning import learn_from, usable_steps
from cbrl_ros.errors import UserError
from cbrl_ros.experiments.training import Job
from cbrl_ros.robot.profile import load_profile
from cbrl_ros.sim.scoring import drives_well, score_phase
from cbrl_ros.worlds.loading import load_world

PROFILE, WORLD = load_profile("khepera"), load_world("corridor")
STARTS = 3
EXPLORING = ("--learn-minutes", 5, "--drive-minutes", 0)


def cbrl(*arguments):
    command = [sys.executable, "-m", "cbrl_ros", *map(str, arguments)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def robot_topics_only(run):
    chosen = [name for names in read_drive(run / "bag").choice.names.values() for name in names]
    with open_bag(run / "bag") as bag:
        kept = [Sample(t.name, t.type, ns / 1e9, data) for t, ns, data in bag.messages(bag.topics)]
    return write_mcap(run / "plain.mcap", [sample for sample in kept if sample.topic in chosen])


def taught(bag, seed, path):
    profile, recordings = usable_steps([read_drive(bag)], new=True)
    agent = cbrl_ros.EsnActorCritic(profile, seed)
    list(learn_from(agent, recordings))
    agent.save(path)
    return path


def drives(policy, seeds):
    fleet = Job(WORLD, PROFILE, policy=str(policy)).fleet(seeds)
    simulator = fleet.environment.simulator
    traces = fleet.run(PROFILE.steps_in(2), 0)
    return [score_phase(trace, PROFILE.period, simulator.floor) for trace in traces]


def short_bags(scratch):
    usability.SHORTEST_DRIVE_S, starts = 0, [1100, 1101, 1102]
    found = defaultdict(list, untrained=drives("untrained", starts))
    for seconds, seed in product((3, 6, 10, 20), range(1000, 1005)):
        bag = write_mcap(scratch / "short.mcap", corridor_drive(explorer, seconds / 60, seed))
        with suppress(UserError):
            found[f"{seconds} s"] += drives(
                taught(bag, seed, scratch / f"{seconds}_{seed}.npz"), starts
            )
    for name, runs in found.items():
        stops = np.mean([run["guard_stops"] + run["contacts"] for run in runs]) / 2
        well = sum(drives_well(run, PROFILE.driving_speed) for run in runs)
        print(f"{name}: {stops:.1f} stops a minute; {well} of {len(runs)} drove well")


def main(scratch, count):
    scores = {"Live": [], "From the bag": [], "From its robot topics": [], "From a keyboard": []}
    for seed in range(count):
        run = scratch / str(seed)
        cbrl("run", "corridor", "--seed", seed, *EXPLORING, "--out", run)
        by_hand = write_mcap(run / "by_hand.mcap", corridor_drive(keyboard, 5, seed))
        policies = (
            run / "policy.npz",
            taught(run / "bag", count + seed, run / "whole.npz"),
            taught(robot_topics_only(run), count + seed, run / "plain.npz"),
            taught(by_hand, count + seed, run / "by_hand.npz"),
        )
        starts = [count + STARTS * seed + start for start in range(STARTS)]
        for scored, policy in zip(scores.values(), policies, strict=True):
            scored += drives(policy, starts)
    print("| Learned | Drove well | Net speed (m/s) | Coverage | Stops and contacts |")
    print("|---" * 5 + "|")
    for name, runs in scores.items():
        well = sum(drives_well(run, PROFILE.driving_speed) for run in runs)
        speed, coverage = (np.mean([r[key] for r in runs]) for key in ("net_speed_mps", "coverage"))
        mishaps = sum(run["guard_stops"] + run["contacts"] for run in runs)
        print(f"| {name} | {well} of {len(runs)} | {speed:.3f} | {coverage:.0%} | {mishaps} |")
    cbrl("replay", run / "bag", "--rate", 0, "--out", scratch / "replay")
    replay = json.loads((scratch / "replay" / "summary.json").read_text())
    print(f"\nReplay of {replay['replayed']} steps, differences: {replay['largest_differences']}")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        if "--short" in sys.argv:
            short_bags(Path(folder))
        else:
            main(Path(folder), int(sys.argv[1]) if sys.argv[1:] else 10)
