"""Agent steps a second of `cbrl goal` beside rejax and Stable-Baselines3, as whole commands.

    python -m venv /tmp/peers && /tmp/peers/bin/pip install -r benchmarks/td3_peers.txt
    python benchmarks/td3_speed.py /tmp/peers/bin/python

The peers do no testing, so ours tests only before and after training, and still writes its report.
Stable-Baselines3 trains seeds one after another, so its rate for one stands for any number.
"""

import argparse
import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy  # noqa: F401  (loads the BLAS that is reported)
from llvmlite.binding import get_host_cpu_name
from threadpoolctl import threadpool_info

HERE = Path(__file__).resolve().parent
CORES = sorted(os.sched_getaffinity(0))


def timed(command: list[object], cores: int) -> tuple[float, float]:
    """Seconds on the wall and on the CPU."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    with TemporaryDirectory() as scratch:
        done = subprocess.run(
            ["taskset", "-c", ",".join(map(str, CORES[-cores:])), *map(str, command)],
            cwd=scratch,
            env=os.environ | {"PYTHONPATH": str(HERE.parent)},
            capture_output=True,
            text=True,
        )
    if done.returncode:
        sys.exit(done.stderr)
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("python", type=Path, help="the Python that has the peers")
    parser.add_argument("--seeds", type=int, default=50)
    parser.add_argument("--steps", type=int, default=20_000)
    options = parser.parse_args()
    seeds, steps = options.seeds, options.steps

    def ours(count: int) -> list[object]:
        size = [f"--seeds=0-{count - 1}", f"--steps={steps}", f"--test-every={steps}"]
        return [sys.executable, "-m", "cbrl_ros", "goal", *size]

    def peer(name: str, count: int) -> list[object]:
        return [options.python.absolute(), HERE / "td3_peers.py", name, count, steps]

    cases = {
        "ours": ("cbrl goal", seeds, 1, ours(seeds)),
        "rejax": ("rejax", seeds, 1, peer("rejax", seeds)),
        "two cores": ("cbrl goal", seeds, 2, ours(seeds)),
        "alone": ("cbrl goal", 1, 1, ours(1)),
        "sb3": ("Stable-Baselines3", 1, 1, peer("sb3", 1)),
    }
    blas = threadpool_info()[0].get("architecture")
    print(f"{steps:,} steps; processor: {get_host_cpu_name()}; BLAS kernels: {blas}\n")
    print("| Command | Seeds | Cores | Wall (s) | CPU (s) | Agent steps a second |")
    print("|---|--:|--:|--:|--:|--:|")
    rates = {}
    for key, (name, count, cores, command) in cases.items():
        wall, cpu = timed(command, cores)
        rates[key] = count * steps / wall, count * steps / cpu
        cells = f"{name} | {count} | {cores} | {wall:.1f} | {cpu:.1f} | {rates[key][0]:,.0f}"
        print(f"| {cells} |", flush=True)
    print("\n| Ratio of rates | By wall time | By CPU time |\n|---|--:|--:|")
    for label, first, second in [
        (f"{seeds} seeds, to rejax", "ours", "rejax"),
        (f"{seeds} seeds, to Stable-Baselines3", "ours", "sb3"),
        ("One seed, to Stable-Baselines3", "alone", "sb3"),
        ("Two cores, to one", "two cores", "ours"),
    ]:
        by_wall, by_cpu = (a / b for a, b in zip(rates[first], rates[second], strict=True))
        print(f"| {label} | {by_wall:.2f} | {by_cpu:.2f} |")


if __name__ == "__main__":
    main()
