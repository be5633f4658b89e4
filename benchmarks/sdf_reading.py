"""CPU time to read a world, beside libsdformat: .gazebo/bin/python benchmarks/sdf_reading.py

libsdformat checks every element against the specification; we read only the geometry.
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import sdformat15

sys.path.append(str(Path(__file__).parents[1] / "test"))

from sdf_text import box, link, model, pose, world

from cbrl_ros.worlds.loading import load_world

MOST_FOR_PEER = 1000


def milliseconds(read, path):
    began = time.process_time()
    read(str(path))
    return f"{1000 * (time.process_time() - began):,.0f} ms"


def write(folder, count):
    places = (pose(n % 100 / 2, n // 100 / 2, 0, 0, 0, n) for n in range(count))
    walls = (model(link(box(0.2, 0.05)), place, f"wall{n}") for n, place in enumerate(places))
    path = Path(folder, f"{count}.sdf")
    path.write_text(world(*walls))
    return path


print("| Walls | `load_world` | libsdformat 15 |\n|---|---|---|")
with TemporaryDirectory() as scratch:
    paths = {count: write(scratch, count) for count in (10, 100, 1000, 10_000)}
    # All of ours come first, because the peer leaves the allocator slow.
    ours = {count: milliseconds(load_world, path) for count, path in paths.items()}
    for count, path in paths.items():
        peer = milliseconds(sdformat15.Root().load, path) if count <= MOST_FOR_PEER else "not run"
        print(f"| {count:,} | {ours[count]} | {peer} |", flush=True)
