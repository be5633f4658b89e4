"""Speed of cbrl train, of one control step and of cbrl --help: python benchmarks/train.py"""

import subprocess
import sys
import time
from tempfile import TemporaryDirectory

import numpy as np
from threadpoolctl import threadpool_limits

from cbrl_ros.experiments.training import Job
from cbrl_ros.robot.profile import load_profile
from cbrl_ros.sim.faults import Faults
from cbrl_ros.worlds.loading import load_world


def seconds(*arguments):
    began = time.perf_counter()
    command = [sys.executable, "-m", "cbrl_ros", *arguments]
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - began


def step_milliseconds(steps=6000):
    """Of one imperfect robot that learns: its predictor, critic and actor, and its guard."""
    fleet = Job(
        load_world("corridor"), load_profile("khepera"), faults=Faults(imperfect=True)
    ).fleet([0])
    simulator, executed, times = fleet.environment.simulator, None, []
    for _ in range(steps):
        ranges, began = simulator.sense(), time.thread_time()
        wanted = fleet.agent.actor.act(
            fleet.critic.observe(ranges, simulator.odometry, executed), ranges
        )
        decided = time.thread_time()
        executed = fleet.environment.guard.step(ranges, wanted, simulator.odometry)
        times.append([1000 * (decided - began), 1000 * (time.thread_time() - decided)])
        simulator.step(executed.commands)
    return times


if __name__ == "__main__":
    threadpool_limits(1)
    print("| What | Time |\n|---|---|")
    with TemporaryDirectory() as out:
        fifty = seconds("train", "corridor", "--seeds=0-49", "--drive-minutes=5", "--out", out)
    print(f"| `cbrl train corridor`, 50 seeds, 3 + 5 robot-minutes, with report | {fifty:.1f} s |")
    steps = np.percentile(step_milliseconds(), [50, 99], axis=0).T
    for name, (median, worst) in zip(("A learning", "The guard's"), steps, strict=True):
        print(f"| {name} step: median, 99th percentile | {median:.2f} ms, {worst:.2f} ms |")
    print(f"| `cbrl --help` | {np.median([seconds('--help') for _ in range(9)]):.2f} s |")
