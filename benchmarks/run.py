"""Speed and memory of cbrl run: python benchmarks/run.py [ROBOT_MINUTES]

Each figure is for the whole command: start, recording and report included.
"""

import os
import subprocess
import sys
import time
from contextlib import suppress
from tempfile import TemporaryDirectory

import psutil

HOSTINGS = {"one process": [], "a process each": ["--separate-processes"]}


def measure(minutes, options):
    """Real seconds, CPU seconds, and megabytes of the largest process: early, late and at most."""
    schedule = ["--learn-minutes", str(0.6 * minutes), "--drive-minutes", str(0.4 * minutes)]
    with TemporaryDirectory() as out:
        began, before, sizes = time.monotonic(), os.times(), []
        command = psutil.Popen(
            [
                sys.executable,
                "-m",
                "cbrl_ros",
                "run",
                "corridor",
                "--out",
                out,
                *schedule,
                *options,
            ],
            stdout=subprocess.DEVNULL,
        )
        while command.poll() is None:
            with suppress(psutil.Error, ValueError):
                sizes.append(max(child.memory_info().rss for child in command.children()) / 1e6)
            time.sleep(0.2)
        if command.returncode:
            sys.exit(f"cbrl run failed with status {command.returncode}")
        cpu = sum(os.times()[2:4]) - sum(before[2:4])
        return (
            time.monotonic() - began,
            cpu,
            sizes[len(sizes) // 4],
            sizes[3 * len(sizes) // 4],
            max(sizes),
        )


def main(minutes=5.0):
    print("| Nodes | Robot-minutes | Real s | CPU s | Times real time | MB early, late, peak |")
    print("|---|---|---|---|---|---|")
    for name, options in HOSTINGS.items():
        real, cpu, *sizes = measure(minutes, options)
        memory = ", ".join(f"{size:.0f}" for size in sizes)
        times = f"{real:.0f} | {cpu:.0f} | {60 * minutes / real:.1f}"
        print(f"| {name} | {minutes:g} | {times} | {memory} |", flush=True)


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
