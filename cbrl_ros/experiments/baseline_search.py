"""Searches the Braitenberg baseline's gains by the cross-entropy method.

It drives imperfect robots behind the guard, in the rooms that the learner's defaults come from.
"""

from collections.abc import Sequence

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.control.braitenberg import Braitenberg
from cbrl_ros.robot.profile import Profile
from cbrl_ros.sim.scoring import net_speeds
from cbrl_ros.tasks.avoid import Avoid
from cbrl_ros.worlds.practice import practice_room

FIRST_SEED = 1000
STOP_COST, COUNTED_STOPS, CONTACT_COST, PENALTY_COST = 0.03, 3, 0.1, 0.1


def search_gains(
    profile: Profile,
    start: Sequence[float],
    generations: int = 6,
    population: int = 24,
    robots: int = 9,
) -> Floats:
    """In a generation, all the gains drive the same `robots`."""
    random = np.random.default_rng(FIRST_SEED)
    mean = np.array(start)
    spread = 0.25 + 0.2 * np.abs(mean)
    for generation in range(generations):
        gains = random.normal(mean, spread, (population, len(mean)))
        first = FIRST_SEED + robots * generation
        scores = score_gains(profile, gains, list(range(first, first + robots)))
        best = gains[np.argsort(scores)[-population // 4 :]]
        mean, spread = best.mean(axis=0), 0.7 * spread + 0.3 * best.std(axis=0)
    return mean


def merit(speed_share: Floats, stops: Floats, touched: Floats, penalised: Floats) -> Floats:
    """Of a minute's drive: net speed as a share of the top, less costs."""
    costs = STOP_COST * np.minimum(stops, COUNTED_STOPS) + CONTACT_COST * touched
    return speed_share - costs - PENALTY_COST * penalised


def score_gains(profile: Profile, gains: Floats, seeds: list[int]) -> Floats:
    driver, seeds = Braitenberg(profile, gains.repeat(len(seeds), axis=0)), seeds * len(gains)
    rooms = [practice_room(profile, seed) for seed in seeds]
    robots = Avoid(rooms[0], profile, imperfect=True).begin(seeds)
    robots.move_to(rooms, seeds)
    rows = []
    for _ in range(profile.steps_in(1)):
        robots.drive(driver.act(None, robots.state.ranges))
        state, simulator = robots.state, robots.simulator
        penalised = (state.ranges < profile.penalty_distance).any(axis=1)
        rows.append((simulator.pose[:, :2], simulator.touching, state.stopped, penalised))
    points, touching, stopped, penalised = map(np.array, zip(*rows, strict=True))
    speeds = net_speeds(points, profile.period).mean(axis=0) / profile.driving_speed
    scores = merit(speeds, stopped.sum(axis=0), touching.max(axis=0), penalised.mean(axis=0))
    return np.asarray(scores.reshape(len(gains), -1).mean(axis=1))
