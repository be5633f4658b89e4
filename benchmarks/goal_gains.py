"""Searches the gains with which an agent drives to goals, by the cross-entropy method.

python benchmarks/goal_gains.py seeker|follower|esn [GENERATIONS] [POPULATION] [STEPS]

It starts from the present gains, and prints new ones for SeekerGains, FollowerGains or RestGains.
One set serves every robot. Seeds count from 1000. Those that drive a route are searched on
imperfect robots with a localiser, in generated worlds; the ESN first wanders there for a minute.
"""

import sys

import numpy as np

import cbrl_ros
from cbrl_ros.control.goal_seeker import FollowerGains, SeekerGains
from cbrl_ros.control.resting_action import RestGains
from cbrl_ros.robot.profile import load_profile
from cbrl_ros.tasks.episodes import Ending
from cbrl_ros.tasks.reach import Reach
from cbrl_ros.worlds.loading import load_world
from cbrl_ros.worlds.world import World

FIRST_SEED, STARTS = 1000, 3
SPEED_WEIGHT = 0.1  # for each goal reached in 100 steps
ON_ROUTE = {"imperfect": True, "localiser": True}


def worlds_for(profile):
    """The corridor and the arena, scaled to the robot's body and sight as they suit the khepera."""
    scale = max(profile.body_diameter / 0.13, (profile.radius + profile.sensor_reach) / 0.315)
    return [
        World(world.name, tuple(scale * p for p in world.polygons), scale * world.circles)
        for world in map(load_world, ("corridor", "arena"))
    ]


def tasks_for(kind):
    if kind != "seeker":
        robots = ("khepera", "jackal") if kind == "follower" else ("khepera",)
        return [Reach("generated", robot, **ON_ROUTE) for robot in robots]
    khepera, turtlebot = map(load_profile, ("khepera", "turtlebot3"))
    # The scanner's blind distance makes the robot wider, so it needs wider gaps.
    sizes = [(khepera, khepera), (turtlebot, turtlebot.changed(body_diameter=0.28))]
    return [Reach(world, robot) for robot, size in sizes for world in worlds_for(size)]


def candidates(kind, task, gains, seed):
    if kind != "esn":
        agent = cbrl_ros.load(kind).attach(task).frozen(range(len(gains)))
        agent.gains = gains
        return agent
    wandering = cbrl_ros.make("avoid", world="generated", robot=task.profile, imperfect=True)
    agent = cbrl_ros.EsnActorCritic(seed=seed).learn(wandering, task.profile.steps_in(1))
    agent = agent.attach(task).frozen([seed] * len(gains))
    agent.rest_gains = RestGains(*gains.T)
    return agent


def score(kind, task, gains, starts, steps):
    """The share of goals reached, and a little for reaching them quickly."""
    agent = candidates(kind, task, np.repeat(gains, len(starts), axis=0), starts[0])
    robots, endings = agent.task.begin(starts * len(gains)), []
    robots.changes_world = robots.changes_robot = False
    for _ in range(steps):
        agent.step(robots)
        endings.append(robots.endings.reshape(len(gains), -1))
    reached = (np.array(endings) == Ending.REACHED).sum(axis=(0, 2))
    share = reached / np.count_nonzero(endings, axis=(0, 2)).clip(1)
    return share + SPEED_WEIGHT * 100 * reached / (steps * len(starts))


def main(kind, generations=20, population=40, steps=600):
    group = {"seeker": SeekerGains, "follower": FollowerGains, "esn": RestGains}[kind]
    random, tasks = np.random.default_rng(FIRST_SEED), tasks_for(kind)
    mean, spread = np.log(group()), np.full(len(group()), 0.45)
    for generation in range(generations):
        logs = random.normal(mean, spread, (population, len(mean)))
        starts = [FIRST_SEED + STARTS * generation + start for start in range(STARTS)]
        scores = np.array([score(kind, task, np.exp(logs), starts, steps) for task in tasks])
        best = logs[np.argsort(scores.mean(axis=0))[-population // 4 :]]
        mean, spread = best.mean(axis=0), 0.7 * spread + 0.3 * best.std(axis=0)
        gains = group(*np.exp(mean).round(2).tolist())
        print(generation, np.median(scores, axis=1).round(2), gains, flush=True)


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
