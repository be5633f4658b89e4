"""The driving figures in docs/figures.md, on seeds that no search has used.

python benchmarks/learning.py [speed] [driving] [endurance] [recovery] [memory] [chaos]
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from cbrl_ros.control.schedule import Schedule
from cbrl_ros.control.settings import LearnerSettings
from cbrl_ros.experiments.training import Job, simulate
from cbrl_ros.robot.profile import load_profile
from cbrl_ros.sim.faults import Faults
from cbrl_ros.sim.scoring import drives_well, score_phase
from cbrl_ros.worlds.floor import Floor
from cbrl_ros.worlds.loading import load_world
from cbrl_ros.worlds.world import World, rectangle

KHEPERA = load_profile("khepera")
CORRIDOR, ARENA = load_world("corridor"), load_world("arena")
SEEDS = range(50)
MINUTE = KHEPERA.steps_in(1)
FAULT_MINUTE = 6


def job(world, learn, drive, policy="", profile=KHEPERA, faults=None, **settings):
    schedule = Schedule(learn_minutes=learn, drive_minutes=drive)
    learner = LearnerSettings(**settings)
    return Job(world, profile, schedule, learner, faults=faults or Faults(), policy=policy)


def header(first, last="Contacts / stops while learning"):
    columns = [first, "Drove well", "Net speed (m/s)", "Contacts / stops", "Penalised", "Coverage"]
    print(f"\n| {' | '.join([*columns, last])} |\n{'|---' * 7}|")


def row(label, scores, last):
    """Counts are means for one seed; ± is the 95% interval of the mean."""
    mean = {name: np.mean([score[name] for score in scores]) for name in scores[0]}
    doubt = 1.96 * np.std([score["net_speed_mps"] for score in scores], ddof=1) / len(scores) ** 0.5
    well = sum(drives_well(score, KHEPERA.max_wheel_speed) for score in scores)
    print(
        f"| {label} | {well} of {len(scores)} | {mean['net_speed_mps']:.3f} ± {doubt:.3f} | "
        f"{mean['contacts']:.2g} / {mean['guard_stops']:.3g} | {mean['penalised_fraction']:.1%} | "
        f"{mean['coverage']:.0%} | {last} |",
        flush=True,
    )


def scored(traces, steps, world):
    floor = Floor(world, KHEPERA.radius)
    return [score_phase(trace[steps], KHEPERA.period, floor) for trace in traces]


def measure(label, *jobs, seeds=SEEDS):
    """The seeds are shared out among the jobs."""
    learning, driving = [], []
    for index, each in enumerate(jobs):
        traces = simulate(each, seeds[index :: len(jobs)]).values()
        learning += scored(
            traces, slice(each.profile.steps_in(each.schedule.learn_minutes)), each.world
        )
        driving += scored(
            traces, slice(each.profile.steps_in(each.schedule.learn_minutes), None), each.world
        )
    contacts, stops = (np.mean([s[name] for s in learning]) for name in ("contacts", "guard_stops"))
    row(label, driving, f"{contacts:.2g} / {stops:.3g}" if jobs[0].schedule.learn_minutes else "")


def cluttered(number):
    """A 2 m room with three boxes and three posts, at least 0.35 m apart and from the walls."""
    random = np.random.default_rng([number, 77])
    walls = [rectangle(*at, 2.1, 0.05, yaw) for *at, yaw in _WALLS]
    while True:
        places, sizes = random.uniform(-0.6, 0.6, (6, 2)), random.uniform(0.05, 0.11, 6)
        gaps = np.linalg.norm(places[:, None] - places, axis=2) - sizes - sizes[:, None]
        if (gaps + np.eye(6)).min() > 0.35 and (np.abs(places).max(axis=1) + sizes).max() < 0.65:
            break
    boxes = [rectangle(*places[i], *[2 * sizes[i]] * 2, random.uniform(0, 1.6)) for i in range(3)]
    return World("cluttered", (*walls, *boxes), np.column_stack([places, sizes])[3:])


_WALLS = [(0, 1.025, 0), (0, -1.025, 0), (1.025, 0, np.pi / 2), (-1.025, 0, np.pi / 2)]


def speed():
    header("Learning in `corridor`")
    measure("none", job(CORRIDOR, 0, 5))
    for seconds in (20, 30, 60):
        measure(f"{seconds} s", job(CORRIDOR, seconds / 60, 5))


def driving():
    header("World and driver")
    rooms = [cluttered(number) for number in range(5)]
    for name, worlds, lessons in (
        ("`corridor`", [CORRIDOR], [3]),
        ("`arena`", [ARENA], [3, 5]),
        ("five cluttered rooms", rooms, [5]),
    ):
        for minutes in lessons:
            measure(f"{name}, {minutes} min", *(job(world, minutes, 5) for world in worlds))
        measure(f"{name}, baseline", *(job(world, 0, 5, "braitenberg") for world in worlds))


def endurance():
    header("Still learning, five minutes from", "Exploration")
    traces = simulate(job(CORRIDOR, 600, 0), SEEDS).values()
    for label, minute in (("minute 5", 5), ("hour 1", 60), ("hour 5", 300), ("hour 10", 595)):
        steps = slice(minute * MINUTE, (minute + 5) * MINUTE)
        level = np.mean([trace.exploration[steps] for trace in traces])
        row(label, scored(traces, steps, CORRIDOR), f"{level:.3f}")


def _recover(case):
    fault, policy, world = case
    faults = Faults() if fault == "moved_walls" else Faults(fault=fault, fault_minute=FAULT_MINUTE)
    fleet = job(world, 0, 0, policy, faults=faults).fleet(SEEDS)
    learns, simulator = not policy, fleet.environment.simulator
    fleet.run(FAULT_MINUTE * MINUTE, learns * FAULT_MINUTE * MINUTE)
    if fault == "moved_walls":
        # The middle block turns by 15° and shifts, and the ring narrows to about 0.35 m.
        block = rectangle(0.04, 0, 1, 1, np.radians(15))
        outer = [p for p in CORRIDOR.polygons if np.abs(p).max() > 0.9]
        simulator.world = replace(CORRIDOR, polygons=(*outer, block))
        floor = Floor(simulator.world, KHEPERA.radius)
        for seed in np.flatnonzero(simulator.world.clearance(simulator.pose[:, :2]) < 0.1):
            simulator.pose[seed] = floor.start_pose(seed)
    traces = fleet.run(8 * MINUTE, learns * 8 * MINUTE)
    peak = np.median([trace.exploration.max() for trace in traces])
    place = "" if world.name == "corridor" else f" in `{world.name}`"
    label = f"{fault.replace('_', ' ')}{place}, {'learner' if learns else 'baseline'}"
    scores = scored(traces, slice(3 * MINUTE, None), simulator.world)
    return label, scores, f"{peak:.2f}" if learns else ""


def recovery():
    header("Minutes 3 to 8 after", "Peak exploration")
    faults = ("swapped_sensors", "stuck_sensor", "weak_wheel", "moved_walls")
    trials = [*((fault, CORRIDOR) for fault in faults), ("weak_wheel", ARENA)]
    cases = [(fault, policy, world) for fault, world in trials for policy in ("", "braitenberg")]
    with ProcessPoolExecutor() as pool:
        for result in pool.map(_recover, cases):
            row(*result)


def memory():
    header("`corridor`, 3 min, then 2 min")
    for name, hardship in {
        "as shipped": {},
        "0.15 m reach": {"profile": KHEPERA.changed(sensor_reach=0.15)},
        "20% dropouts": {"faults": Faults(dropout=0.2)},
        "300 ms delay": {"faults": Faults(sensor_delay=0.3)},
    }.items():
        for radius in (0, 0.2, 0.8):
            case = job(CORRIDOR, 3, 2, spectral_radius=radius, **hardship)
            measure(f"{name}, radius {radius}", case)


def chaos():
    header("1 min, then 2 min")
    for world in (CORRIDOR, ARENA):
        for source in ("chaos", "correlated", "white"):
            measure(f"`{world.name}`, {source}", job(world, 1, 2, exploration=source))
        measure(f"`{world.name}`, none", job(world, 1, 2, exploration_gain=0, wander=0))


if __name__ == "__main__":
    threadpool_limits(1)
    parts = {part.__name__: part for part in (speed, driving, endurance, recovery, memory, chaos)}
    for name in sys.argv[1:] or parts:
        parts[name]()
