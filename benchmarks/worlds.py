"""What a large world costs: python benchmarks/worlds.py [WORLD...]

A TurtleBot3 in a furnished house of meshes and in a 50 m map with ragged walls, each also at ten
times its area, and in any worlds that are named. Each is measured in a new process, in CPU time.
"""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from cbrl_ros.robot.profile import load_profile
from cbrl_ros.sim.drive import DriveSimulator
from cbrl_ros.worlds.loading import load_world

ROBOT = load_profile("turtlebot3")
ROOM_M, CELL_M = 5, 0.05


def write_map(folder, side):
    """Rooms with doors and clutter. Four in ten cells beside a wall are wrongly occupied."""
    random, room = np.random.default_rng(0), round(ROOM_M / CELL_M)
    x, y = np.indices((round(side / ROOM_M) * room + 1,) * 2, sparse=True)
    walls = ((x % room == 0) & (y % room > 20)) | ((y % room == 0) & (x % room > 20))
    walls[[0, -1]] = walls[:, [0, -1]] = True
    for i, j in random.integers(len(walls), size=(round(side**2 / 6), 2)):
        walls[i : i + random.integers(1, 12), j : j + random.integers(1, 12)] = True
    beside = np.any([np.roll(walls, by, axis) for by in (-1, 1) for axis in (0, 1)], axis=0)
    walls |= beside & (random.random(walls.shape) < 0.4)
    Image.fromarray(np.where(walls, 0, 254).astype(np.uint8)).save(folder / f"{side}.pgm")
    path = folder / f"map_{side}_m.yaml"
    path.write_text(
        f"image: {side}.pgm\nresolution: {CELL_M}\norigin: [0, 0, 0]\nnegate: 0\n"
        "occupied_thresh: 0.65\nfree_thresh: 0.196\n"
    )
    return path


def write_house(folder, rooms):
    """Each room has two walls with doors, and six chairs of 1,500 triangles."""
    from trimesh import creation, util

    legs = [
        creation.cylinder(0.02, segment=[(x, y, 0), (0.8 * x, 0.8 * y, 0.45)], sections=14)
        for x in (-0.25, 0.25)
        for y in (-0.25, 0.25)
    ]
    seat = creation.icosphere(3, 0.25).apply_scale([1, 1, 0.2]).apply_translation([0, 0, 0.45])
    util.concatenate([*legs, seat]).export(folder / "chair.stl")
    random, side = np.random.default_rng(0), rooms * ROOM_M
    parts = []

    def add(x, y, yaw, shape):
        parts.append(
            f'<model name="m{len(parts)}"><pose>{x} {y} 0 0 0 {yaw}</pose><link name="l">'
            f'<collision name="c"><geometry>{shape}</geometry></collision></link></model>'
        )

    for place in (0, side):
        add(place, side / 2, 0, f"<box><size>0.1 {side} 2</size></box>")
        add(side / 2, place, 0, f"<box><size>{side} 0.1 2</size></box>")
    for x, y in ROOM_M * np.argwhere(np.ones((rooms, rooms))):
        add(x, y + 3, 0, "<box><size>0.1 4 2</size></box>")
        add(x + 3, y, 0, "<box><size>4 0.1 2</size></box>")
        for dx, dy, yaw in random.uniform(0.5, ROOM_M - 0.5, (6, 3)):
            add(x + dx, y + dy, yaw, "<mesh><uri>chair.stl</uri></mesh>")
    path = folder / f"house_of_{rooms**2}_rooms.sdf"
    path.write_text(f'<sdf version="1.9"><world name="w">{"".join(parts)}</world></sdf>')
    return path


def step_times(*simulators):
    """Microseconds to sense and move, as the robots drive on and turn away from what they meet.

    The simulators take turns, so that a change in the machine's load falls on all alike.
    """
    spent = np.zeros((15, len(simulators)))
    for turn, index in np.ndindex(spent.shape):
        simulator, begin = simulators[index], time.process_time()
        for _ in range(100):
            is_near = simulator.sense()[:, [0, 1, -1]].min(axis=1, keepdims=True) < 0.15
            simulator.step(np.where(is_near, [-0.1, 0.1], 0.22))
        spent[turn, index] = time.process_time() - begin
    return spent.mean(axis=0) / 100 * 1e6


def measure(name):
    begin = time.process_time()
    world = load_world(name, ROBOT)
    DriveSimulator(world, ROBOT, [0])
    loading = time.process_time() - begin
    megabytes = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1000
    cells = [world.name, f"{world.edges.shape[1]:,}", f"{loading:.2f} s", f"{megabytes:.0f} MB"]
    for seeds in (1, 10, 50):
        worlds = world, load_world("corridor")
        ours, corridor = step_times(*(DriveSimulator(w, ROBOT, range(seeds)) for w in worlds))
        cells.append(f"{ours:.0f} µs, {ours / corridor:.1f}×")
    print("|", " | ".join(cells), "|")


if sys.argv[1:2] == ["--measure"]:
    measure(sys.argv[2])
elif __name__ == "__main__":
    print("| World | Sides | Loading | Memory | Step, 1 seed, and against `corridor` | 10 | 50 |")
    print("|---" * 7 + "|", flush=True)
    with TemporaryDirectory() as scratch:
        maps = [write_map(Path(scratch), side) for side in (50, 160)]
        houses = [write_house(Path(scratch), rooms) for rooms in (3, 10)]
        for path in (*houses, *maps, *sys.argv[1:]):
            subprocess.run([sys.executable, __file__, "--measure", str(path)], check=True)
