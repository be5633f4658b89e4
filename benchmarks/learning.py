"""The driving figures in docs/figures.md, on seeds that no search has used.

python benchmarks/learning.py [PART ...] [--seeds N] [--first-seed N]

The parts are imperfect, baseline, perfect, quickly, faults, robots, ablations, guard and endurance.
"""

import argparse
from dataclasses import dataclass, field

import numpy as np
from scipy.stats import binomtest
from threadpoolctl import threadpool_limits
from trials import fleet, scores

from cbrl_ros.files import shipped_names
from cbrl_ros.learning.reservoir import EchoStateNetwork
from cbrl_ros.robot.profile import FOLDER, load_profile
from cbrl_ros.tasks.avoid import Avoid
from cbrl_ros.worlds.practice import cluttered_room, practice_room

IMPERFECT = {"imperfect": True}
KHEPERA = load_profile("khepera")
TAPS = 3


def header(first):
    columns = [first, "Drive (95% interval)", "Touched", "Net speed (m/s)", "Stops", "Coverage"]
    print(f"\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")


def share(flags):
    low, high = binomtest(int(flags.sum()), len(flags)).proportion_ci(method="wilson")
    return f"{flags.sum()} of {len(flags)} ({low:.0%} to {high:.0%})"


def row(label, found):
    """Stops are the mean for one seed; ± is the 95% interval of the mean."""
    speeds = found["net_speed_mps"]
    doubt = 1.96 * speeds.std(ddof=1) / len(speeds) ** 0.5
    print(
        f"| {label} | {share(found['drives'])} | "
        f"{found['touched'].sum()} | {speeds.mean():.3f} ± {doubt:.3f} | "
        f"{found['guard_stops'].mean():.2f} | {found['coverage'].mean():.0%} |",
        flush=True,
    )


def worlds(seeds):
    rooms = [cluttered_room(seed) for seed in seeds]
    return {"`corridor`": "corridor", "`arena`": "arena", "cluttered rooms": rooms}


def imperfect(seeds):
    header("Imperfect kheperas")
    for name, world in worlds(seeds).items():
        row(name, scores(fleet(world, seeds, faults=IMPERFECT)))


def baseline(seeds):
    """It has nothing to learn, but its contacts count for as long as the learner's."""
    header("The baseline on them")
    for name, world in worlds(seeds).items():
        robots = fleet(
            world, seeds, policy="braitenberg", faults=IMPERFECT, neurons=2, predictor=False
        )
        row(name, scores(robots))


def perfect(seeds):
    header("Perfect kheperas")
    for name, world in worlds(seeds).items():
        row(name, scores(fleet(world, seeds)))


def quickly(seeds):
    header("Imperfect, after 30 s of learning")
    for world in ("corridor", "arena"):
        row(f"`{world}`", scores(fleet(world, seeds, faults=IMPERFECT), learn=0.5))


def faults(seeds):
    """A fault that comes later does so after 2 minutes. Learning goes on after it."""
    header("Fault")
    for label, world, fault, minute, minutes_after in [
        ("weak wheel from the start, `arena`", "arena", "weak_wheel", 0, 2),
        ("weak wheel later, `arena`", "arena", "weak_wheel", 2, 0.25),
        ("slipping wheel later, `corridor`", "corridor", "slipping_wheel", 2, 2),
        ("swapped sensors later, `corridor`", "corridor", "swapped_sensors", 2, 3),
    ]:
        robots = fleet(world, seeds, faults={"fault": fault, "fault_minute": minute})
        row(label, scores(robots, learn=minute + minutes_after))


def robots(seeds):
    header("Imperfect, in rooms scaled to fit")
    for name in shipped_names(FOLDER, ".yaml"):
        rooms = [practice_room(load_profile(name), seed) for seed in seeds]
        row(f"`{name}`", scores(fleet(rooms, seeds, name, faults=IMPERFECT)))
        if name == "create3":
            unmirrored = fleet(rooms, seeds, name, faults=IMPERFECT, mirror=False)
            row("`create3`, no mirror", scores(unmirrored))


@dataclass(frozen=True)
class Tapped(EchoStateNetwork):
    """No recurrence; the last inputs enter instead, each through other weights."""

    past: list = field(default_factory=list)

    def drive(self, state, inputs):
        drive = inputs @ self.sensory + self.bias
        for age, earlier in enumerate(self.past, 1):
            drive += earlier @ np.roll(self.sensory, age, axis=2) / (2 * age)
        self.past[:] = [inputs, *self.past[: TAPS - 1]]
        return drive


def with_delay_lines(robots):
    for owner in (robots.critic, robots.critic.predictor):
        owner.reservoir = Tapped(**vars(owner.reservoir))


def without_odometry(robots):
    guard, step = robots.environment.guard, robots.environment.guard.step
    guard.step = lambda ranges, wanted, _pose: step(ranges, wanted)


def without_corners(collisions):
    collisions._corner_in_way = lambda *_: False


def without_echoes(collisions):
    collisions._remembered = np.empty(0, int)


def ablations(seeds):
    header("Imperfect kheperas in the three kinds of room")
    rooms = [practice_room(KHEPERA, seed) for seed in seeds]
    for label, change in {
        "as shipped": {},
        "no predictor": {"predictor": False},
        "no motion model, and so no prediction": without_odometry,
        "no memory in the reservoirs": {"spectral_radius": 0},
        "delay lines in place of memory": with_delay_lines,
        "no mirror": {"mirror": False},
        "correlated noise for chaos": {"exploration": "correlated"},
        "no wander": {"wander": 0},
        "wander not damped": {"wander_damping": 0},
        "no rule for a stalled climb": {"stall_steps": 1e9},
    }.items():
        robots = fleet(rooms, seeds, faults=IMPERFECT, **{} if callable(change) else change)
        if callable(change):
            change(robots)
        row(label, scores(robots, learn=1, drive=1))


def guard(seeds):
    """A learner seldom tests the guard, so here the driver only ever goes straight ahead."""
    print("\n| The guard | Touched (95% interval) |\n|---|---|")
    for label, change in {
        "as shipped": lambda _: None,
        "no hidden corners": without_corners,
        "no remembered echoes": without_echoes,
    }.items():
        robots, touched = Avoid("arena", KHEPERA, **IMPERFECT).begin(seeds), False
        change(robots.guard._collisions)
        for _ in range(KHEPERA.steps_in(1)):
            robots.drive(np.full((len(seeds), 2), KHEPERA.driving_speed))
            touched |= robots.simulator.touching
        print(f"| {label} | {share(touched)} |", flush=True)


def endurance(seeds):
    header("Imperfect, still learning in `corridor`")
    robots = fleet("corridor", seeds, faults=IMPERFECT)
    for label, minutes in (("minute 5", 5), ("hour 1", 53), ("hour 10", 538)):
        row(label, scores(robots, learn=minutes, learns_on=True))


if __name__ == "__main__":
    threadpool_limits(1)
    every = (imperfect, baseline, perfect, quickly, faults, robots, ablations, guard, endurance)
    parts = {part.__name__: part for part in every}
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", default=parts)
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=500)
    options = parser.parse_args()
    for name in options.parts:
        parts[name](list(range(options.first_seed, options.first_seed + options.seeds)))
