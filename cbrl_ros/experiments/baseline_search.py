"""Searches the Braitenberg baseline's gains by the cross-entropy method, behind the guard."""

from collections.abc import Sequence

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.control.braitenberg import Braitenberg
from cbrl_ros.robot.guard import Guard, GuardSettings
from cbrl_ros.robot.profile import Profile
from cbrl_ros.sim.drive import DriveSimulator
from cbrl_ros.sim.scoring import contact_starts, net_speeds
from cbrl_ros.worlds.loading import load_world
from cbrl_ros.worlds.world import World

FIRST_SEED = 1000
STARTS = 3
STOP_COST = 0.05
PENALTY_COST = 0.25


def worlds_for(profile: Profile) -> list[World]:
    """The corridor and the arena, scaled to the robot's body and sight as they suit the khepera."""
    scale = max(profile.body_diameter / 0.13, (profile.radius + profile.sensor_reach) / 0.315)
    return [
        World(world.name, tuple(scale * p for p in world.polygons), scale * world.circles)
        for world in map(load_world, ("corridor", "arena"))
    ]


def search_gains(
    profile: Profile,
    worlds: Sequence[World],
    generations: int = 30,
    population: int = 60,
    start: Sequence[float] = (1.0, 0.3, 0.1, 0.0, 1.0, 0.6, 0.1),
) -> Floats:
    random = np.random.default_rng(FIRST_SEED)
    mean, spread = np.array(start), np.full(7, 0.5)
    for generation in range(generations):
        gains = random.normal(mean, spread, (population, 7))
        starts = FIRST_SEED + STARTS * generation + np.arange(STARTS)
        scores = sum(score_gains(profile, world, gains, starts.tolist()) for world in worlds)
        best = gains[np.argsort(scores)[-population // 5 :]]
        mean, spread = best.mean(axis=0), 0.7 * spread + 0.3 * best.std(axis=0)
    return mean


def score_gains(profile: Profile, world: World, gains: Floats, starts: list[int]) -> Floats:
    """Net speed as a share of the top, less costs for stops and penalised time, over a minute."""
    simulator = DriveSimulator(world, profile, starts * len(gains))
    driver = Braitenberg(profile, np.repeat(gains, len(starts), axis=0))
    guard = Guard(profile, GuardSettings(), len(simulator.pose))
    rows = []
    for _ in range(profile.steps_in(1)):
        ranges = simulator.sense()
        executed = guard.step(ranges, driver.act(None, ranges))
        simulator.step(executed.wheels)
        penalised = (ranges < profile.penalty_distance).any(axis=1)
        rows.append((simulator.pose[:, :2], simulator.touching, executed.stopped, penalised))
    points, touching, stopped, penalised = map(np.array, zip(*rows, strict=True))
    scores: Floats = (
        net_speeds(points, profile.period).mean(axis=0) / profile.driving_speed
        - STOP_COST * (contact_starts(touching) | stopped).sum(axis=0)
        - PENALTY_COST * penalised.mean(axis=0)
    )
    return scores.reshape(len(gains), -1).mean(axis=1)
