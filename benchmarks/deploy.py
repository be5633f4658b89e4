"""Latency, CPU and memory of cbrl deploy in real time.

python benchmarks/deploy.py [SECONDS] [route]

The robot is a khepera at 10 Hz, over a link with no delay or loss. All nodes run, each in a process
of its own, and the critic learns. With 'route', it is cbrl reach deploy: the ESN learns on the way
to a goal at the far corner of a 50 m map, and the planner is never idle for long.
"""

import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
sys.path.append(str(Path(__file__).parents[1] / "test"))

from deployed import deployed

from worlds import write_map

NODES = ("critic", "actor", "pilot", "guard", "watchdog", "scorer", "recorder")


def note_times_of(publisher):
    times, publish = [], publisher.publish

    def timed(message):
        times.append(time.monotonic())
        publish(message)

    publisher.publish = timed
    return times


def cpu_seconds(process):
    return sum(process.cpu_times()[:2])


def start(folder, route):
    if not route:
        return deployed(folder, "--arm", delay=0, loss=0)
    goals = "--map", write_map(folder, 50), "--goals", "47,47 47,46"
    return deployed(folder / "out", "--arm", *goals, command=("reach", "deploy"), delay=0, loss=0)


def main(seconds=60, route=""):
    seconds = int(seconds)
    with TemporaryDirectory() as out, start(Path(out), route) as run:
        run.until_moving()
        time.sleep(3)
        processes = {node: run.process(node) for node in NODES if run.process(node)}
        processes["cbrl deploy"] = psutil.Process(run.command.pid)
        before = {name: cpu_seconds(process) for name, process in processes.items()}
        sent = note_times_of(next(p for p in run.robot.publishers if p.topic_name.endswith("ir7")))
        time.sleep(seconds)
        shares = {name: (cpu_seconds(p) - before[name]) / seconds for name, p in processes.items()}
        megabytes = {name: p.memory_info().rss / 1e6 for name, p in processes.items()}
        sent = np.array(sent[:-5])
        received = np.array([command.wall_time for command in run.commands])
    latency = 1e3 * (received[np.searchsorted(received, sent)] - sent)
    print("| Process | Share of a core | Memory, MB |\n|---|---|---|")
    for name in processes:
        print(f"| {name} | {shares[name]:.1%} | {megabytes[name]:.0f} |")
    print(f"| all | {sum(shares.values()):.1%} | |")
    median, high = np.percentile(latency, [50, 99])
    print(f"\nLast range to command, {len(sent)} steps: median {median:.1f} ms, 99% {high:.1f} ms.")


if __name__ == "__main__":
    main(*sys.argv[1:])
