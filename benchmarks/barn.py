"""Scores a policy on the obstacle courses of the BARN challenge, by its rules.

python benchmarks/barn.py CHECKOUT [POLICY] [--runs 10] [--every 6] [--first 0] [--perfect]
                          [--localiser] [--gazebo]

CHECKOUT is that of github.com/Daffan/the-barn-challenge. Its test worlds are 0, 6, ... 294; tune on
others, with --first. POLICY is a file for the robot 'jackal', or 'follower'.

A run must come truly within 1 m of the goal in 100 s without touching. Its score is T / clip(time,
2T, 8T), where T is the reference path at 2 m/s, and its clock starts once it has moved 0.1 m. A
guard stop only costs time. With --gazebo each run is a `cbrl reach run --sim gazebo`, which a node
of this script watches. docs/figures.md says how this differs from the challenge's own set-up.
"""

import argparse
import os
import signal
import subprocess
import sys
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree.ElementTree import tostring

import numpy as np

import cbrl_ros
from cbrl_ros.sim.sdf import scene_of
from cbrl_ros.tasks.reach import Reach
from cbrl_ros.worlds.world import World

START, GOAL = np.array([-2.25, 3.0]), np.array([-2.25, 13.0])
TIME_LIMIT_S, GOAL_RADIUS_M, CELL_M, COURSE_END_M = 100.0, 1.0, 0.15, 10.0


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


class Referee:
    """For each run, `seconds` to the goal, or inf; whether it `touched`, and got `through`."""

    def __init__(self, runs, period):
        self._period, self.seconds = period, np.full(runs, np.inf)
        self._driven, self._waited = np.zeros((2, runs))
        self._begun, self.touched, self.through, self.over = np.zeros((4, runs), bool)

    def watch(self, places, touching):
        """After each control period."""
        self._driven += self._period * self._begun
        self._waited += self._period * ~self._begun
        self._begun |= np.hypot(*(places - START).T) >= 0.1
        self.touched |= touching & ~self.over
        self.through |= (places[:, 1] > COURSE_END_M) & ~self.over & ~self.touched
        arrived = (np.hypot(*(places - GOAL).T) <= GOAL_RADIUS_M) & ~self.over & ~self.touched
        self.seconds[arrived] = self._driven[arrived]
        self.over |= (
            arrived | self.touched | (np.maximum(self._driven, self._waited) >= TIME_LIMIT_S)
        )


def rest(robots, done):
    """No more is planned for the robots that are done."""
    for row in np.flatnonzero(done):
        robots.routes.navigators[row].head_for(complex(np.nan))
    state = robots.state
    robots.state = state._replace(aim=np.nan_to_num(state.aim), goal=np.nan_to_num(state.goal))


def race(policy, world, seeds, **settings):
    agent = cbrl_ros.load(policy).attach(Barn(world, "jackal", **settings))
    robots, copies = agent.task.begin(seeds), agent.frozen(seeds)
    robots.changes_robot, referee = False, Referee(len(seeds), agent.task.profile.period)
    while not referee.over.all():
        copies.step(robots)
        referee.watch(robots.simulator.pose[:, :2], robots.simulator.touching)
        # As in the nodes, a robot stands once it takes itself to be at the goal.
        state = robots.state
        referee.over |= np.hypot(*(state.goal - state.pose[:, :2]).T) < agent.task.tolerance
        rest(robots, referee.over)
    return [referee]


def race_in_gazebo(policy, world, seeds, **settings):
    profile = cbrl_ros.make("reach", robot="jackal").profile
    referees = [Referee(1, profile.period) for _ in seeds]
    with TemporaryDirectory() as folder:
        # The same cylinders as one model, which Gazebo runs much faster than hundreds.
        path = Path(folder, "course.sdf")
        path.write_bytes(tostring(scene_of(world, profile).document))
        for seed, referee in zip(seeds, referees, strict=True):
            options = [f"--{name}" for name, value in settings.items() if value]
            options += ["--start={},{},90".format(*START), "--goals={},{}".format(*GOAL)]
            options += [f"--policy={policy}", f"--seed={seed}", f"--out={folder}/{seed}"]
            watch_nodes([str(path), "--robot=jackal", "--sim=gazebo", *options], referee)
    return referees


def watch_nodes(arguments, referee):
    """Until the referee or the robot has ended the run."""
    import rclpy
    from std_msgs.msg import Float64MultiArray, String

    from cbrl_ros.control.topics import GOAL_RESULT, SIM_STATE, SimState
    from cbrl_ros.nodes.base import HISTORY_QOS

    def on_state(message):
        state = SimState(*message.data)
        referee.watch(np.array([[state.x, state.y]]), np.array([state.touching > 0]))

    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    rclpy.init()
    namespace, results = f"barn_{os.getpid()}", []
    node = rclpy.create_node("referee", namespace=namespace)
    node.create_subscription(Float64MultiArray, SIM_STATE, on_state, HISTORY_QOS)
    node.create_subscription(String, GOAL_RESULT, results.append, 10)
    command = [sys.executable, "-m", "cbrl_ros", "reach", "run", *arguments, "--headless"]
    command += ["--no-record", f"--namespace={namespace}"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as run:
        while not (referee.over.all() or results):
            rclpy.spin_once(node, timeout_sec=1)
            if run.poll():
                raise SystemExit("The run failed.")
        run.send_signal(signal.SIGINT)
    node.destroy_node()
    rclpy.shutdown()


def score_of(seconds, best):
    return np.isfinite(seconds) * best / np.clip(seconds, 2 * best, 8 * best)


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("checkout")
    parser.add_argument("policy", nargs="?", default="follower")
    for name, default in {"runs": 10, "every": 6, "first": 0}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    for name in ("perfect", "localiser", "gazebo"):
        parser.add_argument(f"--{name}", action="store_true")
    given, rows = parser.parse_args(), []
    warnings.simplefilter("ignore")
    for index in range(given.first, 300, given.every):
        world, best = course(given.checkout, index, "jackal")
        seeds = range(index * given.runs, (index + 1) * given.runs)
        referees = (race_in_gazebo if given.gazebo else race)(
            given.policy, world, seeds, imperfect=not given.perfect, localiser=given.localiser
        )
        seconds, touched, through = np.hstack([[r.seconds, r.touched, r.through] for r in referees])
        rows.append([score_of(seconds, best), seconds, touched, through])
        counts = f"touched {touched.sum():.0f}, through {through.sum():.0f}"
        print(index, seconds.round(1), counts, f"score {rows[-1][0].mean():.3f}", flush=True)
    scores, seconds, touched, through = np.hstack(rows)
    arrived = np.isfinite(seconds)
    print(
        f"{len(scores)} runs: score {scores.mean():.3f}, success {arrived.mean():.1%}, touched "
        f"{touched.mean():.1%}, past the obstacles {through.mean():.1%}, "
        f"{seconds[arrived].mean():.1f} s; {sum(os.times()[:4]):.0f} s of CPU"
    )


if __name__ == "__main__":
    main()
