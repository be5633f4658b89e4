"""Scores a policy on the obstacle courses of the BARN challenge, by its rules.

python benchmarks/barn.py CHECKOUT [POLICY] [--runs 10] [--every 6] [--first 0] [--perfect]
                          [--localiser]

CHECKOUT is that of github.com/Daffan/the-barn-challenge. Its test worlds are 0, 6, ... 294; tune on
others, with --first. POLICY is a file for the robot 'jackal', or 'follower'.

A run must come truly within 1 m of the goal in 100 s without touching. Its score is T / clip(time,
2T, 8T), where T is the reference path at 2 m/s, and its clock starts once it has moved 0.1 m. A
guard stop only costs time. Unlike the challenge, this runs in the built-in simulator, which has
neither skid steering nor the body's mass, and it shows the agent 54 sectors of the scan.
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np

import cbrl_ros
from cbrl_ros.tasks.reach import Reach
from cbrl_ros.worlds.world import World

START, GOAL = np.array([-2.25, 3.0]), np.array([-2.25, 13.0])
TIME_LIMIT_S, GOAL_RADIUS_M, CELL_M = 100.0, 1.0, 0.15


class Barn(Reach):
    """The robot drives on until the referee below ends its run."""

    def goal_sources(self, simulator, seeds):
        return [self] * len(seeds)

    def draw(self, pose):
        return GOAL

    def endings(self, state):
        return np.zeros(len(state.pose), int)

    def steps_allowed(self, state):
        return np.full(len(state.pose), np.inf)


def course(checkout, index, profile):
    """The world, and the seconds that its reference path takes."""
    folder = Path(checkout, "jackal_helper/worlds/BARN")
    read = Reach(folder / f"world_{index}.world", profile).world
    world = World(read.name, read.polygons, read.circles, np.append(START, np.pi / 2))
    cells = np.load(folder / f"path_files/path_{index}.npy")
    path = np.vstack([START, cells * CELL_M + [-30.5 * CELL_M, 5 + CELL_M / 2], GOAL])
    return world, np.hypot(*np.diff(path, axis=0).T).sum() / 2


def race(agent, seeds, limit_s=TIME_LIMIT_S, trail=None):
    """For each seed, the seconds to the goal, or inf; and whether it touched."""
    robots, copies, period = agent.task.begin(seeds), agent.frozen(seeds), agent.task.profile.period
    robots.changes_robot = False
    seconds, waited = np.zeros((2, len(seeds)))
    begun, arrived, touched, over = np.zeros((4, len(seeds)), bool)
    while not over.all():
        copies.step(robots)
        places = robots.simulator.pose[:, :2]
        seconds += period * (begun & ~over)
        waited += period * ~begun
        begun |= np.hypot(*(places - START).T) >= 0.1
        touched |= robots.simulator.touching & ~over
        arrived |= (np.hypot(*(places - GOAL).T) <= GOAL_RADIUS_M) & ~over & ~touched
        over |= arrived | touched | (np.maximum(seconds, waited) >= limit_s)
        for row in over.nonzero()[0]:  # so that no more is planned for it
            robots.routes.navigators[row].head_for(complex(np.nan))
        robots.state = robots.state._replace(aim=np.nan_to_num(robots.state.aim))
        robots.state = robots.state._replace(goal=np.nan_to_num(robots.state.goal))
        if trail is not None:
            trail.append(np.column_stack([places, robots.executed.stopped, over]))
    return np.where(arrived, seconds, np.inf), touched


def score_of(seconds, best):
    return np.isfinite(seconds) * best / np.clip(seconds, 2 * best, 8 * best)


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("checkout")
    parser.add_argument("policy", nargs="?", default="follower")
    for name, default in {"runs": 10, "every": 6, "first": 0}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    for name in ("perfect", "localiser"):
        parser.add_argument(f"--{name}", action="store_true")
    given, rows = parser.parse_args(), []
    warnings.simplefilter("ignore")
    for index in range(given.first, 300, given.every):
        world, best = course(given.checkout, index, "jackal")
        task = Barn(world, "jackal", imperfect=not given.perfect, localiser=given.localiser)
        seeds = range(index * given.runs, (index + 1) * given.runs)
        seconds, touched = race(cbrl_ros.load(given.policy).attach(task), seeds)
        rows.append([score_of(seconds, best), seconds, touched])
        print(index, seconds.round(1), f"touched {touched.sum()}", flush=True)
    scores, seconds, touched = np.hstack(rows)
    arrived = np.isfinite(seconds)
    print(
        f"{len(scores)} runs: score {scores.mean():.3f}, success {arrived.mean():.1%}, touched "
        f"{touched.mean():.1%}, {seconds[arrived].mean():.1f} s; {time.process_time():.0f} s of CPU"
    )


if __name__ == "__main__":
    main()
