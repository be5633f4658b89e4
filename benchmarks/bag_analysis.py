"""Time and memory of cbrl analyze: python benchmarks/bag_analysis.py [LONGEST_HOURS]

Our own bags are one real run of six minutes, repeated as the parts of a split bag. The other is a
scanner robot with a camera, in sqlite3. The peer, rosbags, times all topics and decodes the same.
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from rosbags.highlevel import AnyReader

sys.path.append(str(Path(__file__).parents[1] / "test"))

from bag_samples import EPOCH, TWIST, Sample, header, odometry, scan, twist, write_folder

from cbrl_ros.bags.drive import read_drive
from cbrl_ros.bags.messages import SCAN, encode
from cbrl_ros.robot.motion import ODOMETRY_TYPE

RUN_MINUTES = 6
IMAGE = "sensor_msgs/msg/CompressedImage"
OWN_TOPICS = ("critic/step", "actor/wanted", "guard/executed", "guard/events")


def cbrl(*arguments):
    """Seconds by the wall clock and of CPU, and peak memory in MB."""
    began = time.monotonic()
    command = [sys.executable, "-m", "cbrl_ros", *map(str, arguments)]
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, used = os.wait4(child.pid, 0)
    assert status == 0, arguments
    return time.monotonic() - began, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024


def repeated(run, folder, hours):
    folder.mkdir()
    for part in range(round(hours * 60 / RUN_MINUTES)):
        (folder / f"bag_{part}.mcap").hardlink_to(run / "bag" / "bag_0.mcap")
    return folder


def camera_robot(seconds):
    random = np.random.default_rng(0)
    picture = random.integers(0, 256, 100_000, np.uint8)
    for tick in range(seconds * 30):
        now, angle = EPOCH + tick / 30, tick / 300
        yield Sample("/odom", ODOMETRY_TYPE, now, odometry(now, np.cos(angle), np.sin(angle)))
        if tick % 6 == 0:
            yield Sample("/scan", SCAN, now, scan(now, random.uniform(0.3, 3, 360)))
            yield Sample("/cmd_vel", TWIST, now, twist(0.1, 0.1))
        if tick % 30 == 0:
            image = encode(IMAGE, header=header(now), format="jpeg", data=picture)
            yield Sample("/camera/compressed", IMAGE, now, image)


def cpu_seconds(work, *arguments):
    times = []
    for _ in range(3):
        began = time.process_time()
        work(*arguments)
        times.append(time.process_time() - began)
    return min(times)


def read_with_rosbags(folder, chosen):
    with AnyReader([folder]) as reader:
        times = {c.topic: [] for c in reader.connections}
        wanted = {topic for topic in times if topic.endswith((*chosen, *OWN_TOPICS))}
        for connection, at, data in reader.messages():
            times[connection.topic].append(at)
            if connection.topic in wanted:
                reader.deserialize(data, connection.msgtype)


def main(scratch, longest):
    run = scratch / "run"
    cbrl("run", "corridor", "--learn-minutes", 3, "--drive-minutes", RUN_MINUTES - 3, "--out", run)
    hour = repeated(run, scratch / "hour", 1)
    cases = {
        "Our run, 6 min": [run / "bag"],
        "Our run, 1 h": [hour],
        "Our run, 1 h, `--policy`": [hour, "--policy", run / "policy.npz"],
        f"Our run, {longest:g} h": [repeated(run, scratch / "long", longest)],
        "Scan and camera, 1 h": [write_folder(scratch / "camera", camera_robot(3600), "SQLITE3")],
    }
    print("| Bag | Size (MB) | Wall (s) | CPU (s) | Memory (MB) | Page (MB) |\n" + "|---" * 6 + "|")
    for number, (name, arguments) in enumerate(cases.items()):
        out = scratch / f"out{number}"
        wall, cpu, memory = cbrl("analyze", *arguments, "--out", out)
        size = sum(file.stat().st_size for file in arguments[0].iterdir()) / 1e6
        page = (out / "report.html").stat().st_size / 1e6
        print(f"| {name} | {size:.0f} | {wall:.1f} | {cpu:.1f} | {memory:.0f} | {page:.2f} |")
    chosen = [name for names in read_drive(run).choice.names.values() for name in names]
    ours, peer = cpu_seconds(read_drive, run), cpu_seconds(read_with_rosbags, run / "bag", chosen)
    print(f"\nReading 6 min: {ours:.2f} s of CPU; rosbags, with no analysis: {peer:.2f} s.")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder), float(sys.argv[1]) if sys.argv[1:] else 10)
