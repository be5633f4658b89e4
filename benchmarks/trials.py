"""Robots that learn and then drive, for benchmarks/learning.py and benchmarks/tuning.py."""

import numpy as np

from cbrl_ros.control.controllers import make_agent
from cbrl_ros.control.tuning import EsnTuning
from cbrl_ros.experiments.training import DrivingRollout
from cbrl_ros.sim.scoring import GOOD_SPEED, score_phase
from cbrl_ros.tasks.avoid import Avoid


def fleet(world, seeds, robot="khepera", policy="", faults=None, **numbers):
    """`world` may be a list, with a room for each seed. `numbers` are settings or EsnTuning's."""
    tuning = EsnTuning(**{k: numbers.pop(k) for k in EsnTuning.model_fields if k in numbers})
    rooms = world if isinstance(world, list) else None
    task = Avoid(rooms[0] if rooms else world, robot, **faults or {})
    agent = make_agent(policy, **numbers).attach(task).for_seeds(seeds)
    if tuning.model_fields_set:
        agent.__class__ = type("Tuned", (type(agent),), {"tuning": tuning})
    robots = task.begin(seeds)
    if rooms:
        robots.move_to(rooms, seeds)
    return DrivingRollout(agent, robots)


def scores(robots, learn=2.0, drive=2.0, learns_on=False):
    """Each figure of the last `drive` minutes, by seed. `touched` counts the first minutes too."""
    profile = robots.agent.task.profile
    first, steps = profile.steps_in(learn), profile.steps_in(learn + drive)
    traces = robots.run(steps, steps if learns_on else first)
    floors = robots.environment.simulator.worlds.floors
    rows = [score_phase(t[first:], profile.period, f) for t, f in zip(traces, floors, strict=True)]
    found = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    found["touched"] = np.array([trace.touching.any() for trace in traces])
    found["early_stops"] = np.array([trace.stopped[:first].sum() for trace in traces])
    fast = found["net_speed_mps"] >= GOOD_SPEED * profile.driving_speed
    return found | {"drives": ~found["touched"] & (found["guard_stops"] <= 1) & fast}
