"""How often each driver reaches its goals, and how soon: imperfect robots, and no map.

python benchmarks/goals.py arena|flats|HOUSE [DRIVER...] [--robots 20] [--goals 10] [--odometry]
                           [--minutes 60] [--perfect] [--picture FILE]

A DRIVER is 'esn', which first wanders for a minute on each robot in a generated room, a baseline
or a policy file. In flats, a wall lies between the robot and each goal. HOUSE is the path of
turtlebot3_house.world in ROBOTIS-GIT/turtlebot3_simulations; a TurtleBot3 goes from room to room.
The robot has a localiser's pose, unless --odometry is given. A guard stop or a contact does not end
a trip here; the trips that had one are counted. --minutes is the most that a trip may take.
"""

import argparse
import time
import warnings
from itertools import chain

import numpy as np
from barn import rest

import cbrl_ros
from cbrl_ros.report.page import BLUE, RED, new_figure
from cbrl_ros.report.run_figures import draw_world
from cbrl_ros.sim.random_goals import RandomGoals
from cbrl_ros.tasks.attempts import Attempt, score_attempts
from cbrl_ros.tasks.episodes import Ending
from cbrl_ros.tasks.reach import Reach
from cbrl_ros.worlds.loading import world_for

FIRST_SEED = 30_001  # every third generated world from that seed is a flat
ROOMS = np.array([(-6.3, 3.0), (-6.3, -1.5), (-3.0, 1.5), (1.0, 3.0), (4.0, 1.0), (6.2, -1.2)])


class Trips(Reach):
    def endings(self, state):
        return self._arrived(state).astype(int)

    def goal_sources(self, simulator, seeds):
        sources = super().goal_sources(simulator, seeds)
        if self.profile.name == "turtlebot3":
            return [OtherRoom(seed) for seed in seeds]
        if self.world.seed is not None:
            return [*map(BeyondWall, sources, simulator.worlds.worlds)]
        return sources


class BeyondWall:
    def __init__(self, goals: RandomGoals, world):
        self._goals = goals
        boxes = [(each.min(axis=0), each.max(axis=0), each) for each in world.polygons]
        self._walls = [(low, high) for low, high, own in boxes if np.isclose(own, low).sum() == 4]

    def draw(self, pose):
        for _ in range(1000):
            goal = self._goals.draw(pose)
            line = np.linspace(pose[:2], goal, 400)
            if any(((line > low) & (line < high)).all(axis=1).any() for low, high in self._walls):
                return goal
        raise RuntimeError("No goal lies beyond a wall.")


class OtherRoom:
    def __init__(self, seed):
        self._random = np.random.default_rng(seed)

    def draw(self, pose):
        return self._random.choice(ROOMS[np.argsort(np.hypot(*(ROOMS - pose[:2]).T))[1:]])


def drivers(name, task, seeds):
    """Each robot has an ESN of its own."""
    if name != "esn":
        return cbrl_ros.load(name).attach(task).frozen(seeds)
    flaws = {"imperfect": task.faults.imperfect}
    wandering = cbrl_ros.make("avoid", world="generated", robot=task.profile, **flaws)
    agent = cbrl_ros.EsnActorCritic().attach(wandering).for_seeds([3 * seed for seed in seeds])
    agent.learn(wandering, task.profile.steps_in(1)).attach(task).interrupt()
    return agent


def drive(agent, seeds, count, minutes):
    """Each robot's attempts, and how many of all had a contact, and a guard stop."""
    robots, attempts = agent.task.begin(seeds), [[] for _ in seeds]
    robots.changes_world = robots.changes_robot = False
    paths = [[place] for place in robots.simulator.pose[:, :2].copy()]
    mishaps, counts = np.zeros((len(seeds), 2), bool), np.zeros(2, int)
    while rows := [row for row, own in enumerate(attempts) if len(own) < count]:
        goals = robots.true_goal.copy()
        agent.step(robots)
        mishaps |= np.column_stack([robots.simulator.touching, robots.executed.stopped])
        for row in rows:
            paths[row].append(robots.simulator.pose[row, :2].copy())
            ending = Ending(robots.endings[row])
            if not ending and len(paths[row]) > agent.task.profile.steps_in(minutes):
                ending = Ending.TIMEOUT
                robots.restart(np.arange(len(seeds)) == row)
            if ending:
                attempts[row].append(Attempt(goals[row], np.array(paths[row]), ending))
                counts += mishaps[row]
                paths[row], mishaps[row] = paths[row][-1:], False
        rest(robots, [len(own) >= count for own in attempts])
    return attempts, *counts


def draw_trips(path, world, attempts):
    figure = new_figure(height=5)
    axes = figure.add_subplot()
    draw_world(axes, world)
    for number, attempt in enumerate(attempts, 1):
        colour = BLUE if attempt.ending == Ending.REACHED else RED
        axes.plot(*attempt.path.T, color=colour, linewidth=1.3)
        ring = {"boxstyle": "circle", "facecolor": "white", "edgecolor": colour}
        axes.text(*attempt.goal, str(number), ha="center", va="center", bbox=ring)
    axes.plot(*attempts[0].path[0], "s", color=BLUE)
    figure.savefig(path, dpi=90, bbox_inches="tight")


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("place")
    parser.add_argument("drivers", nargs="*", default=["esn", "follower"])
    for name, default in {"robots": 20, "goals": 10, "minutes": 60, "first": FIRST_SEED}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    for name in ("odometry", "perfect"):
        parser.add_argument(f"--{name}", action="store_true")
    parser.add_argument("--picture")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    settings = {"imperfect": not given.perfect, "localiser": not given.odometry}
    if given.place not in ("arena", "flats"):
        settings |= {"robot": "turtlebot3", "start": "-3,1.5,0"}
    task = Trips(given.place.replace("flats", "generated"), **settings)
    seeds = range(given.first, given.first + 3 * given.robots, 3)
    for name in given.drivers:
        began = time.process_time()
        attempts, touched, stopped = drive(
            drivers(name, task, seeds), seeds, given.goals, given.minutes
        )
        scores = score_attempts([*chain(*attempts)], task.profile.period)
        endings = {ending: count for ending, count in scores["endings"].items() if count}
        print(
            f"{name}: {scores['success']:.1%} in {scores['seconds_to_goal'] or 0:.1f} s, "
            f"{endings}, {touched} touched, {stopped} stopped; "
            f"{time.process_time() - began:.0f} s of CPU",
            flush=True,
        )
        if given.picture:
            world = world_for(task.world, task.profile, given.first)
            draw_trips(given.picture, world, attempts[0][:5])


if __name__ == "__main__":
    main()
