"""The goal task of the TD3-CBRL paper: a point in a walled field must reach a circle."""

from collections.abc import Sequence
from math import hypot

import numpy as np

from cbrl_ros.arrays import Flags, Floats
from cbrl_ros.sim.environment import Environment, Outcome

FIELD_SIZE = 20.0
DIAGONAL = hypot(FIELD_SIZE, FIELD_SIZE)
GOAL_RADIUS = 2.0
EPISODE_STEPS = 200
GOAL_REWARD = 1.0
WALL_REWARD = -0.01
OBSERVATION_SIZE = 5
ACTION_SIZE = 2

CENTRE_GOAL = (10.0, 10.0)
FIRST_GOAL = (15.0, 10.0)
SECOND_GOAL = (5.0, 10.0)
TRAINING_STARTS = np.array([(2.0, 2.0), (2.0, 18.0), (18.0, 2.0), (18.0, 18.0)])
TEST_SHIFT = 0.002
_RIM = np.array([(x, y) for x in (2, 10, 18) for y in (2, 10, 18) if (x, y) != (10, 10)], float)
TEST_STARTS = np.concatenate([_RIM, _RIM + TEST_SHIFT])
_LENGTHS, _BASES = np.array([0, 0, 1, 1, 2]), np.array([0.0, 1, 0, 1, 1])
_SPANS = np.array([FIELD_SIZE, -FIELD_SIZE, FIELD_SIZE, -FIELD_SIZE, -2 * DIAGONAL])


def distance_to(goal: Floats, position: Floats) -> Floats:
    offset = position - goal
    return np.hypot(offset[..., 0], offset[..., 1])


def observe(position: Floats, goal: Floats) -> Floats:
    """[x/20, 1 - x/20, y/20, 1 - y/20, 1 - distance / (2 diagonals)]."""
    return _observation(position, distance_to(goal, position))


def _observation(position: Floats, distance: Floats) -> Floats:
    lengths = np.concatenate([position, distance[..., None]], axis=-1).take(_LENGTHS, axis=-1)
    return (_BASES + lengths / _SPANS).astype(np.float32)


def move(position: Floats, action: Floats) -> tuple[Floats, Flags]:
    """The next position, and whether a wall was in the way."""
    wanted = position + np.minimum(np.maximum(action, -1), 1)
    allowed = np.minimum(np.maximum(wanted, 0), FIELD_SIZE)
    stopped = wanted != allowed
    return allowed, stopped[..., 0] | stopped[..., 1]


def at_goal(position: Floats, goal: Floats) -> Flags:
    return distance_to(goal, position) < GOAL_RADIUS


class GoalTask(Environment):
    """One field for each seed. `goal` may be moved, and moves by itself after `change_at` steps."""

    def __init__(
        self, seeds: Sequence[int], goal: Sequence[float] = CENTRE_GOAL, change_at: int = 0
    ) -> None:
        self.goal, self._change_at, self._steps = np.array(goal, float), change_at, 0
        self.position: Floats = np.zeros((len(seeds), 2))
        self.episode_steps = np.zeros(len(seeds), int)
        self._sources = [np.random.default_rng(seed) for seed in seeds]
        self.restart(np.ones(len(seeds), bool))

    def observe(self) -> Floats:
        return observe(self.position, self.goal)

    def restart(self, rows: Flags) -> None:
        for agent in rows.nonzero()[0]:
            source = self._sources[agent]
            corner = TRAINING_STARTS[int(source.random() * len(TRAINING_STARTS))]
            self.position[agent] = corner + source.standard_normal(2)
        self.position.clip(0, FIELD_SIZE, out=self.position)
        self.episode_steps[rows] = 0

    def step(self, action: Floats) -> Outcome:
        if self._change_at and self._steps == self._change_at:
            self.goal[:] = SECOND_GOAL
        self._steps += 1
        self.position, hit_wall = move(self.position, action)
        self.episode_steps += 1
        distance = distance_to(self.goal, self.position)
        terminated = distance < GOAL_RADIUS
        ended = terminated | (self.episode_steps >= EPISODE_STEPS)
        reward = np.where(hit_wall, WALL_REWARD, 0.0)
        observation = final_observation = _observation(self.position, distance)
        if np.count_nonzero(ended):
            reward[terminated] = GOAL_REWARD
            self.restart(ended)
            observation = self.observe()
        return Outcome(reward, observation, terminated, ended ^ terminated, final_observation)
