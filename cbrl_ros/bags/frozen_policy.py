"""What a frozen policy would have predicted and done in a recording.

It learns nothing, and its reservoir forgets, so the stretches of a long recording run side by side,
as seeds do. Each begins early enough for its state to be that of an unbroken run.
"""

import math

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.bags.predictions import WHEELS
from cbrl_ros.bags.series import Series
from cbrl_ros.bags.steps import Steps
from cbrl_ros.control.controllers import esn_agent
from cbrl_ros.control.critic import seeds_in_cache
from cbrl_ros.control.settings import LearnerSettings
from cbrl_ros.control.topics import Given, Signals
from cbrl_ros.progress import progress_bar
from cbrl_ros.robot.guard import Executed
from cbrl_ros.robot.profile import Profile

WASHOUT, SHORTEST_STRETCH = 200, 1000  # steps
FADING_RADIUS = 0.9


def run_frozen(steps: Steps, policy: str, profile: Profile) -> tuple[Series, LearnerSettings]:
    """The critic's signals and the actor's wheel speeds in each step, and the policy's settings."""
    agent = esn_agent(policy, profile, LearnerSettings())
    settings = agent.settings
    most = seeds_in_cache(settings) if settings.spectral_radius <= FADING_RADIUS else 1
    count = int(np.clip(len(steps) // SHORTEST_STRETCH, 1, most))
    stride = math.ceil(max(len(steps) - WASHOUT, 0) / count)
    starts, length = stride * np.arange(count), min(stride + WASHOUT, len(steps))
    agent = agent.for_seeds([0] * count)
    critic, actor = agent.critic, agent.actor
    critic.learning = False
    neutral = np.full((1, 2), profile.driving_speed / 2)
    rows = np.empty((len(steps), len(Signals._fields) + len(WHEELS)))
    with progress_bar("Running the critic", length) as advance:
        for step in range(length):
            places = starts + step
            inside = places < len(steps)
            places[~inside] = 0
            ranges, given = steps.ranges[places], Given(*steps.given.values[places].T)
            pose = np.column_stack([given.x, given.y, given.yaw])
            output = critic.observe(ranges, pose, _executed(given, neutral))
            signals = [getattr(output, name) for name in Signals._fields]
            found = np.column_stack([*signals, actor.act(output, ranges)])
            rows[places[inside]] = found[inside]  # the stretch before later writes over a washout
            advance(1)
    return Series((*Signals._fields, *WHEELS), steps.given.time, rows), settings


def _executed(given: Given, neutral: Floats) -> Executed:
    """To the critic, a break is the same as a neutral action that the guard chose."""
    follows = np.greater(given.follows, 0)
    wheels = np.where(follows[:, None], np.column_stack([given.left, given.right]), neutral)
    stopped, overridden = np.greater([given.stopped, given.overridden], 0)
    return Executed(wheels, follows & stopped, overridden | ~follows, given.delay)
