"""The search for the learner's defaults: an evolution strategy, on imperfect kheperas.

python benchmarks/tuning.py [GENERATIONS] [NAME=VALUE ...]

It starts from the present defaults, or from the values given, and prints where it has got to. It
sees only generated rooms, and only seeds from 1000 up. Each robot tries its own numbers, and its
twin, with the same seed and room, tries the opposite change.
"""

import sys

import numpy as np
from threadpoolctl import threadpool_limits
from trials import fleet, scores

from cbrl_ros.control.settings import LearnerSettings
from cbrl_ros.control.tuning import EsnTuning
from cbrl_ros.experiments.baseline_search import merit
from cbrl_ros.robot.profile import load_profile
from cbrl_ros.worlds.practice import practice_room

KHEPERA = load_profile("khepera")
DEFAULTS = LearnerSettings().model_dump() | EsnTuning().model_dump()
FIRST_SEED, TWINS, RATE = 1000, 36, 1.5
SPREADS = {  # of each number's logarithm
    **dict.fromkeys(("eagerness", "margin", "discount"), 0.12),
    **dict.fromkeys(("speed_gain", "turn_gain", "tolerance", "range_gain", "action_gain"), 0.25),
    **dict.fromkeys(("dawdling_cost", "stop_penalty", "turn_exploration", "move_gain"), 0.3),
    **dict.fromkeys(("full_urgency", "wander_damping"), 0.4),
}


def merit_of(found):
    """As for the baseline, with a reward for coverage."""
    speed = found["net_speed_mps"] / KHEPERA.driving_speed
    costs = found["guard_stops"], found["touched"], found["penalised_fraction"]
    return merit(speed, *costs) + 0.2 * found["coverage"]


def try_out(seeds, own):
    """`own` has each number's value for each robot. The learner takes arrays as well as numbers."""
    robots = fleet([practice_room(KHEPERA, s) for s in seeds], seeds, faults={"imperfect": True})
    critic, actor = robots.agent.critic, robots.agent.actor
    critic.settings = critic.settings.model_copy(update=own | {"margin": own["margin"][:, None]})
    critic.gains = critic.gains._replace(**{k: own[k] for k in own if k in critic.gains._fields})
    actor.spread = np.column_stack([np.ones(len(seeds)), own["turn_exploration"]])
    for name, weights in [
        ("range_gain", critic.reservoir.sensory),
        ("action_gain", critic.reservoir.motor),
        ("range_gain", critic.predictor.reservoir.sensory),
        ("move_gain", critic.predictor.reservoir.motor),
    ]:
        weights *= (own[name] / DEFAULTS[name])[:, None, None]
    return scores(robots, learn=1, drive=1)


def search(generations, start):
    spreads, logs = np.array([*SPREADS.values()]), np.log([start[name] for name in SPREADS])
    first = int(start.get("generation", 0))
    for generation in range(first, first + generations):
        steps = np.random.default_rng(generation).choice([-1, 1], (TWINS, len(SPREADS)))
        values = np.exp(logs + spreads * np.vstack([steps, -steps]))
        seeds = [FIRST_SEED + TWINS * generation + twin for twin in range(TWINS)] * 2
        found = try_out(seeds, dict(zip(SPREADS, values.T, strict=True)))
        gains = np.subtract(*merit_of(found).reshape(2, TWINS))
        logs += RATE * spreads * (gains @ steps) / (gains.std() * TWINS)
        means = ("drives", "net_speed_mps", "guard_stops", "penalised_fraction", "coverage")
        print(*(f"{name} {found[name].mean():.3f}" for name in means), sep=", ")
        numbers = (f"{k}={v:.3g}" for k, v in zip(SPREADS, np.exp(logs), strict=True))
        print(f"  generation={generation + 1}", *numbers, flush=True)


if __name__ == "__main__":
    threadpool_limits(1)
    given = {name: float(value) for name, value in (word.split("=") for word in sys.argv[2:])}
    search(int(sys.argv[1]) if sys.argv[1:] else 20, DEFAULTS | given)
