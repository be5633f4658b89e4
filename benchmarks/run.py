"""Speed and memory of cbrl run: python benchmarks/run.py [ROBOT_MINUTES [WORLD OPTION...]]

Each figure is for the whole command: start, recording and report included. With no world it runs
the corridor, with the nodes in one process and then in one each.
"""

import os
import subprocess
import sys
import time
from contextlib import suppress
from tempfile import TemporaryDirectory

import psutil

USUAL = (["corridor"], ["corridor", "--separate-processes"])


def measure(minutes, options):
    """Real seconds, CPU seconds, and megabytes of the largest process: at 1/4, at 3/4, at most."""
    schedule = ["--learn-minutes", str(0.6 * minutes), "--drive-minutes", str(0.4 * minutes)]
    with TemporaryDirectory() as out:
        began, before, sizes = time.monotonic(), os.times(), []
        words = [sys.executable, "-m", "cbrl_ros", "run", *options, "--out", out, *schedule]
        command = psutil.Popen(words, stdout=subprocess.DEVNULL)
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


def main(minutes=5.0, *options):
    print(
        "| `cbrl run` | Robot-minutes | Real s | CPU s | Times real time | MB early, late, peak |"
    )
    print("|---|---|---|---|---|---|")
    for words in [options] if options else USUAL:
        real, cpu, *sizes = measure(minutes, words)
        memory = ", ".join(f"{size:.0f}" for size in sizes)
        times = f"{real:.0f} | {cpu:.0f} | {60 * minutes / real:.1f}"
        print(f"| `{' '.join(words)}` | {minutes:g} | {times} | {memory} |", flush=True)


if __name__ == "__main__":
    main(*map(float, sys.argv[1:2]), *sys.argv[2:])
