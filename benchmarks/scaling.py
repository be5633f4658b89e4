"""CPU time of each feature through each interface: python benchmarks/scaling.py [FEATURE...]

Each input is made ten times larger in turn. Results are written in every case. Python's times leave
out the imports, and the others are for the whole command. Launch files are timed if ros2 is there.
"""

import os
import resource
import subprocess
import sys
from itertools import count
from pathlib import Path
from shutil import which
from tempfile import TemporaryDirectory

os.environ.update(OPENBLAS_NUM_THREADS="1", ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST")
sys.path.append(str(Path(__file__).parents[1] / "test"))

import numpy as np
from sdf_text import box, link, model, pose, world

import cbrl_ros
from cbrl_ros.bags.settings import BagChoice, Nearness, Start
from cbrl_ros.control.settings import LearnerSettings
from cbrl_ros.experiments.bag_jobs import analyse_bags, learn_from_bags
from cbrl_ros.experiments.goal.api import train_goal
from cbrl_ros.experiments.tasks.gym import train_gym
from cbrl_ros.experiments.tasks.reach import train_reach
from cbrl_ros.experiments.tasks.reach_testing import evaluate_reach
from worlds import write_map

INTERFACES = ("Python", "cbrl", "launch")
FOLDERS = (Path(f"out{number}") for number in count())


def cbrl(*arguments, **settings):
    options = [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]
    run(sys.executable, "-m", "cbrl_ros", *arguments, *options)


def launch(file, **settings):
    arguments = (f"{name}:={value}" for name, value in settings.items())
    run("ros2", "launch", "cbrl_ros", f"{file}.launch.py", *arguments)


def run(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)


def world_of(walls):
    """Short walls on a grid, as dense whatever their number."""
    side = int(np.ceil(np.sqrt(walls)))
    places = (pose(n % side * 0.6, n // side * 0.6, 0, 0, 0, n) for n in range(walls))
    models = (model(link(box(0.25, 0.05)), place, f"wall{n}") for n, place in enumerate(places))
    Path("walls.sdf").write_text(world(*models))
    return "walls.sdf"


def robot_of(sensors):
    bearings = np.linspace(-100, 100, sensors).round(3).tolist()
    topics = [f"ir{index}" for index in range(sensors)]
    text = f"based_on: khepera\nsensor_bearings: {bearings}\nrange_topics: {topics}\n"
    Path("robot.yaml").write_text(text)
    return "robot.yaml"


def bag_of(minutes):
    """One real run of two minutes, repeated as the parts of a split bag."""
    recorded, folder = Path("recorded"), next(FOLDERS)
    if not recorded.exists():
        cbrl("run", "corridor", learn_minutes=2, drive_minutes=0, out=recorded)
    folder.mkdir()
    for part in range(minutes // 2):
        (folder / f"bag_{part}.mcap").hardlink_to(recorded / "bag" / "bag_0.mcap")
    return str(folder)


def training(out, seeds, steps, walls, sensors, neurons):
    return trained(out, world_of(walls), robot_of(sensors), seeds, steps, neurons)


def training_in_a_map(out, area):
    return trained(out, str(write_map(Path(), round(area**0.5))), "turtlebot3")


def training_among_flaws(out, seeds, moving):
    return trained(out, "generated", "khepera", seeds, imperfect=True, moving_obstacles=moving)


def trained(out, place, robot, seeds=2, steps=300, neurons=64, **settings):
    """Two minutes of driving follow."""
    options = {"robot": robot, "neurons": neurons, "seeds": f"0-{seeds - 1}", **settings}
    minutes = steps / cbrl_ros.make("avoid", robot=robot).profile.steps_in(1)

    def in_python():
        task = cbrl_ros.make("avoid", world=place, robot=robot, **settings)
        cbrl_ros.train(cbrl_ros.EsnActorCritic(neurons=neurons), task, steps, range(seeds), out=out)

    return {
        "Python": in_python,
        "cbrl": lambda: cbrl("train", place, out=out, learn_minutes=minutes, **options),
    }


def running(out, steps, walls, sensors, neurons):
    place = world_of(walls)
    options = {"robot": robot_of(sensors), "neurons": neurons, "sim": "builtin", "out": out}
    options |= {"learn_minutes": steps / 600, "drive_minutes": 0}
    return {
        "cbrl": lambda: cbrl("run", place, **options),
        "launch": lambda: launch("corridor", world=place, **options),
    }


def analysing(out, minutes):
    bag = bag_of(minutes)
    return {
        "Python": lambda: analyse_bags([bag], out, BagChoice(), Nearness()),
        "cbrl": lambda: cbrl("analyze", bag, out=out),
    }


def teaching(out, minutes):
    bag = bag_of(minutes)
    return {
        "Python": lambda: learn_from_bags([bag], out, BagChoice(), Start(), LearnerSettings()),
        "cbrl": lambda: cbrl("learn", bag, out=out),
    }


def replaying(out, minutes):
    options = {"rate": 0, "out": out}
    bag = bag_of(minutes)
    return {
        "cbrl": lambda: cbrl("replay", bag, **options),
        "launch": lambda: launch("replay", bag=bag, **options),
    }


def initialising(out, minutes):
    sizes = {"wheel_radius": 0.021, "wheel_separation": 0.088, "max_wheel_speed": 0.5}
    bag = bag_of(minutes)
    return {"cbrl": lambda: cbrl("init", f"{out}.yaml", bag=bag, body_diameter=0.13, **sizes)}


def anticipating(out, episodes):
    options = {"episodes": episodes, "sim": "builtin", "out": out}
    return {
        "cbrl": lambda: cbrl("anticipate", **options),
        "launch": lambda: launch("anticipation", **options),
    }


def reaching(out, goals, area):
    place = str(write_map(Path(), round(area**0.5)))
    options = {"robot": "turtlebot3", "goals": goals, "out": out}
    return {
        "Python": lambda: evaluate_reach("follower", place, **options),
        "cbrl": lambda: cbrl("reach", "evaluate", "follower", place, **options),
    }


def reaching_by_nodes(out, steps):
    options = {"policy": "follower", "drive_minutes": steps / 600, "sim": "builtin", "out": out}
    return {
        "cbrl": lambda: cbrl("reach", "run", "arena", **options),
        "launch": lambda: launch("reach", **options),
    }


def goal(out, seeds, steps):
    return {
        "Python": lambda: train_goal(range(seeds), steps=steps, out=out),
        "cbrl": lambda: cbrl("goal", seeds=f"0-{seeds - 1}", steps=steps, out=out),
    }


def goal_nodes(out, steps):
    return {
        "cbrl": lambda: cbrl("run", "goal", steps=steps, out=out),
        "launch": lambda: launch("goal", steps=steps, out=out),
    }


def gym(out, steps):
    options = {"steps": steps, "tests": 1, "episodes": 1, "out": out}
    return {
        "Python": lambda: train_gym("Pendulum-v1", **options),
        "cbrl": lambda: cbrl("gym", "Pendulum-v1", seeds=0, **options),
    }


def reach(out, steps):
    options = {"steps": steps, "tests": 1, "goals": 2, "out": out}
    return {
        "Python": lambda: train_reach("arena", **options),
        "cbrl": lambda: cbrl("reach", "train", "arena", **options),
    }


SCENE = {"walls": 100, "sensors": 6, "neurons": 64}
FEATURES = {
    "train": (training, {"seeds": 2, "steps": 300, **SCENE}),
    "train, map": (training_in_a_map, {"area": 100}),
    "train, generated": (training_among_flaws, {"seeds": 2, "moving": 1}),
    "run": (running, {"steps": 60, **SCENE}),
    "analyze": (analysing, {"minutes": 2}),
    "learn": (teaching, {"minutes": 2}),
    "replay": (replaying, {"minutes": 2}),
    "init": (initialising, {"minutes": 2}),
    "anticipate": (anticipating, {"episodes": 2}),
    "goal": (goal, {"seeds": 1, "steps": 300}),
    "run goal": (goal_nodes, {"steps": 100}),
    "gym": (gym, {"steps": 200}),
    "reach train": (reach, {"steps": 200}),
    "reach evaluate": (reaching, {"goals": 2, "area": 100}),
    "reach run": (reaching_by_nodes, {"steps": 60}),
}


def cpu_seconds():
    used = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(part.ru_utime + part.ru_stime for part in used)


def timed(feature, sizes, interface):
    work = feature(next(FOLDERS), **sizes).get(interface)
    if not work or (interface == "launch" and not which("ros2")):
        return ""
    began = cpu_seconds()
    work()
    return f"{cpu_seconds() - began:.1f}"


def main(names):
    print(f"| Feature | Input | {' | '.join(f'{name} (s)' for name in INTERFACES)} |")
    print("|---" * (2 + len(INTERFACES)) + "|")
    for name in names or FEATURES:
        feature, small = FEATURES[name]
        cases = {", ".join(f"{size} {what}" for what, size in small.items()): small}
        cases |= {f"{10 * size} {what}": small | {what: 10 * size} for what, size in small.items()}
        for title, sizes in cases.items():
            times = " | ".join(timed(feature, sizes, interface) for interface in INTERFACES)
            print(f"| {name if sizes is small else ''} | {title} | {times} |", flush=True)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main(sys.argv[1:])
