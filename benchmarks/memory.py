"""Memory of each node of cbrl deploy over a long run.

python benchmarks/memory.py [ROBOT_HOURS [ROBOT WORLD]]

The robot's clock runs as fast as the nodes can follow. The critic learns throughout.
"""

import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
sys.path.append(str(Path(__file__).parents[1] / "test"))

from deployed import deployed

NODES = ("critic", "actor", "guard", "watchdog", "scorer", "recorder")
MARKS = (0.02, 0.1, 0.2, 0.4, 0.6, 0.8, 1.0)
ARGUMENTS = (
    "--arm",
    "--use-sim-time",
    "--no-disarm-on-clock-jump",
    "--learn-minutes",
    6000,
    "--max-outage",
    3600,
)


def main(hours=1.0, robot="khepera", world="corridor"):
    print(f"| Robot-hours | {' | '.join(f'{node}, MB' for node in NODES)} |")
    print("|---" * (len(NODES) + 1) + "|")
    rehearsal = {"robot": robot, "world": world, "clock_speed": 25, "loss": 0}
    with TemporaryDirectory() as out, deployed(out, *ARGUMENTS, **rehearsal) as run:
        run.until_moving()
        processes = [run.process(node) for node in NODES]
        for mark in MARKS:
            while run.robot.robot.time < mark * hours * 3600:
                time.sleep(0.5)
            sizes = " | ".join(f"{process.memory_info().rss / 1e6:.1f}" for process in processes)
            print(f"| {mark * hours:.2g} | {sizes} |", flush=True)


if __name__ == "__main__":
    main(*map(float, sys.argv[1:2]), *sys.argv[2:])
