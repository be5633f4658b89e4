"""The robot in Gazebo: .gazebo/bin/python benchmarks/gazebo_runs.py PART [--seeds N] [--jobs N]

agreement  how far the two simulators differ, in ranges and in pose; --worlds adds your own
speed      times real time, headless, from Python and through the nodes
learning   from nothing, 3 minutes in the corridor, and then 2 of driving
imperfect  the same with --imperfect, and 2 minutes of learning
transfer   policies from the built-in simulator, driving 2 minutes in Gazebo
"""

import argparse
import json
import resource
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import numpy as np

from cbrl_ros.robot.profile import load_profile
from cbrl_ros.sim.gazebo.agreement import pose_errors, range_errors
from cbrl_ros.sim.gazebo.simulator import GazeboSimulator
from cbrl_ros.sim.scoring import drives_well
from cbrl_ros.sim.sdf import load_scene

KHEPERA = load_profile("khepera")


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*cells):
    row(*cells)
    print("|---" * len(cells) + "|")


def cbrl(scratch, *arguments):
    out = Path(mkdtemp(dir=scratch))
    command = [sys.executable, "-m", "cbrl_ros", *map(str, arguments), "--out", out]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return out


def in_gazebo(scratch, world, *options):
    out = cbrl(scratch, "run", world, "--sim", "gazebo", "--headless", *options)
    return json.loads((out / "summary.json").read_text())["runs"][0]["driving"]


def agreement(scratch, options):
    heading(
        "Robot",
        "World",
        "Ranges in reach",
        "Median",
        "Over 10 mm",
        "Largest",
        "Pose in 30 s, largest",
    )
    for robot, world in [
        ("khepera", "corridor"),
        ("khepera", "arena"),
        ("epuck2", "corridor_small"),
        ("turtlebot3", "corridor_large"),
        *(("turtlebot3", world) for world in options.worlds),
    ]:
        profile = load_profile(robot)
        with GazeboSimulator(load_scene(world), profile) as gazebo:
            ranges = 1000 * range_errors(gazebo, poses=200)
            poses = 1000 * pose_errors(gazebo, profile.steps_in(0.5))
        ranges = ranges[np.isfinite(ranges)]
        median, *largest = (f"{mm:.2f} mm" for mm in (np.median(ranges), ranges.max(), poses.max()))
        row(robot, world, len(ranges), median, (ranges > 10).sum(), *largest)


def speed(scratch, options):
    def from_python(minutes):
        with GazeboSimulator(load_scene("corridor"), KHEPERA) as gazebo:
            for _ in range(KHEPERA.steps_in(minutes)):
                gazebo.step(np.array([[-0.1, 0.1]]))

    def through_nodes(*more):
        schedule = ("--drive-minutes", 0, "--learn-minutes")
        return lambda minutes: in_gazebo(scratch, "corridor", *more, *schedule, minutes)

    def cpu():
        used = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return sum(usage.ru_utime + usage.ru_stime for usage in used)

    def cost(run, minutes):
        before = np.array([time.monotonic(), cpu()])
        run(minutes)
        return np.array([time.monotonic(), cpu()]) - before

    heading("Through", "12 robot-s", "120 robot-s", "Times real time", "Once started", "CPU a step")
    for name, run in {
        "`GazeboSimulator`": from_python,
        "`cbrl run`": through_nodes(),
        "`cbrl run --separate-processes`": through_nodes("--separate-processes"),
    }.items():
        short, long = cost(run, 0.2), cost(run, 2)
        wall, used = long - short
        times = (f"{short[0]:.1f} s", f"{long[0]:.1f} s", f"{120 / long[0]:.1f}")
        row(name, *times, f"{108 / wall:.1f}", f"{1000 * used / KHEPERA.steps_in(1.8):.0f} ms")


def learning(scratch, options):
    def run(seed):
        schedule = ("--learn-minutes", 3, "--drive-minutes", 2)
        return in_gazebo(scratch, "corridor", "--seed", seed, *schedule)

    tabulate({"3 min in Gazebo, `corridor`": run}, options)


def imperfect(scratch, options):
    def run(seed):
        schedule = ("--learn-minutes", 2, "--drive-minutes", 2)
        return in_gazebo(scratch, "corridor", "--imperfect", "--seed", seed, *schedule)

    tabulate({"2 min in Gazebo, imperfect, `corridor`": run}, options)


def transfer(scratch, options):
    def run(world, minutes, seed):
        schedule = ("--learn-minutes", minutes, "--drive-minutes", 0)
        policy = cbrl(scratch, "train", world, "--seeds", seed, *schedule) / "policy.npz"
        return in_gazebo(scratch, world, "--seed", seed, "--policy", policy, "--drive-minutes", 2)

    worlds = {"corridor": 3, "arena": 5}
    tabulate({f"{m} min built-in, `{w}`": partial(run, w, m) for w, m in worlds.items()}, options)


def tabulate(cases, options):
    heading("Learned", "Drive well", "Net speed, mean (least)", "Coverage", "Contacts", "Stops")
    for name, run in cases.items():
        runs = []
        with ThreadPoolExecutor(options.jobs) as pool:
            for driving in pool.map(run, range(options.seeds)):
                print(f"seed {len(runs)}: {driving}", file=sys.stderr)
                runs.append(driving)
        column = {key: np.array([run[key] for run in runs]) for key in runs[0]}
        speeds, coverage = column["net_speed_mps"], column["coverage"]
        row(
            name,
            f"{sum(drives_well(run, KHEPERA.max_wheel_speed) for run in runs)} of {len(runs)}",
            f"{speeds.mean():.3f} ({speeds.min():.3f}) m/s",
            f"{coverage.mean():.0%} ({coverage.min():.0%})",
            column["contacts"].sum(),
            column["guard_stops"].sum(),
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (agreement, speed, learning, imperfect, transfer)}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--worlds", nargs="*", default=[])
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        parts[options.part](scratch, options)
