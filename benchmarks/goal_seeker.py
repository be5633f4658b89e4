"""Searches the gains of the hand-written goal seeker, by the cross-entropy method.

python benchmarks/goal_seeker.py [GENERATIONS]

It prints the gains for SeekerGains. One set serves a robot with single rays and one with a scanner,
in the corridor and the arena at their scale, on seeds from 1000.
"""

import sys

import numpy as np

from cbrl_ros.control.goal_seeker import GoalSeeker, SeekerGains
from cbrl_ros.robot.profile import load_profile
from cbrl_ros.tasks.episodes import Ending
from cbrl_ros.tasks.reach import Reach
from cbrl_ros.worlds.loading import load_world
from cbrl_ros.worlds.world import World

POPULATION, ELITE, STARTS, STEPS = 40, 8, 4, 600
FIRST_SEED = 1000
START = (0.6, 3.8, 0.4, 0.4, 0.8, 2.1, 0.6, 0.1, 0.6)
SPEED_WEIGHT = 0.05  # for each goal reached in 100 steps


def worlds_for(profile):
    """The corridor and the arena, scaled to the robot's body and sight as they suit the khepera."""
    scale = max(profile.body_diameter / 0.13, (profile.radius + profile.sensor_reach) / 0.315)
    return [
        World(world.name, tuple(scale * p for p in world.polygons), scale * world.circles)
        for world in map(load_world, ("corridor", "arena"))
    ]


def score(profile, world, gains, starts):
    """The share of goals reached, and a little for reaching them quickly."""
    seeds = starts * len(gains)
    seeker = GoalSeeker().attach(Reach(world, profile))
    seeker.set_up()
    seeker.gains, task = np.repeat(gains, len(starts), axis=0), seeker.task.begin(seeds)
    observation, endings = task.observe(), []
    for _ in range(STEPS):
        observation = task.step(seeker.act(observation)).observation
        endings.append(task.endings.reshape(len(gains), -1))
    reached = (np.array(endings) == Ending.REACHED).sum(axis=(0, 2))
    share = reached / np.count_nonzero(endings, axis=(0, 2)).clip(1)
    return share + SPEED_WEIGHT * 100 * reached / (STEPS * len(starts))


khepera, turtlebot = map(load_profile, ("khepera", "turtlebot3"))
# The scanner's blind distance makes the robot wider, so it needs wider gaps.
widened = turtlebot.changed(body_diameter=0.28)
cases = [(khepera, world) for world in worlds_for(khepera)]
cases += [(turtlebot, world) for world in worlds_for(widened)]
random = np.random.default_rng(FIRST_SEED)
mean, spread = np.log(START), np.full(len(START), 0.6)
for generation in range(int(sys.argv[1]) if sys.argv[1:] else 20):
    logs = random.normal(mean, spread, (POPULATION, len(mean)))
    starts = [FIRST_SEED + STARTS * generation + start for start in range(STARTS)]
    scores = np.array([score(*case, np.exp(logs), starts) for case in cases])
    best = np.argsort(scores.mean(axis=0))[-ELITE:]
    mean, spread = logs[best].mean(axis=0), 0.7 * spread + 0.3 * logs[best].std(axis=0)
    gains = SeekerGains(*np.exp(mean).round(2).tolist())
    print(generation, np.median(scores, axis=1).round(2), gains, flush=True)
