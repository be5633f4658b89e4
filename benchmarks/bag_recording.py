"""What recording loses and costs: python benchmarks/bag_recording.py [KILLS]

`cbrl deploy` drives a rehearsal robot in real time. Its recorder is frozen for a while, and then
every process is killed outright.
"""

import os
import random
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from rosbags.highlevel import AnyReader

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
sys.path.append(str(Path(__file__).parents[1] / "test"))

from deployed import deployed

WATCHED_S = 15
SETTLING_S = 3


def longest_wait(run):
    """Between two commands at the robot, in ms."""
    run.robot.commands.clear()
    time.sleep(WATCHED_S)
    return 1000 * np.diff([command.wall_time for command in run.commands]).max()


def lost_in_a_kill(out):
    """Seconds from the last odometry in the bag to the kill."""
    with deployed(out, "--arm") as run:
        run.until_moving()
        time.sleep(random.uniform(3, 4))
        run.process("recorder").kill()
        killed = time.time()
    with AnyReader([out / "bag"]) as reader:
        last = max(at for connection, at, _ in reader.messages() if "odom" in connection.topic)
    return killed - last / 1e9


def main(scratch, kills):
    print("| Measure | Result |\n|---|---|")
    lost = [lost_in_a_kill(scratch / f"kill{number}") for number in range(kills)]
    print(f"| Lost to SIGKILL, the most of {kills} | {max(lost):.2f} s |")
    with deployed(scratch / "unrecorded", "--arm", "--no-record") as run:
        run.until_moving()
        time.sleep(SETTLING_S)
        print(
            f"| Longest wait for a 10 Hz command, with no recorder | {longest_wait(run):.0f} ms |"
        )
    with deployed(scratch / "frozen", "--arm") as run:
        run.until_moving()
        recorder = run.process("recorder")
        time.sleep(SETTLING_S)
        recorder.cpu_percent()
        print(f"| The same, while recording | {longest_wait(run):.0f} ms |")
        share = recorder.cpu_percent()
        recorder.suspend()
        print(f"| The same, with the recorder frozen | {longest_wait(run):.0f} ms |")
        print(f"| The recorder's share of a core | {share:.1f}% |")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder), int(sys.argv[1]) if sys.argv[1:] else 5)
