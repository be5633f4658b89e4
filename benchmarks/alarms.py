"""False alarms of the guard's motion monitor, and how soon it raises true ones.

    python benchmarks/alarms.py [--robots khepera,thymio] [--hours 10] [--first-seed 0]

Robots learn and drive without ROS, watched by the monitor that the guard node uses. Half are
perfect and half have the flaws of --imperfect. The hours are shared among a
cluttered world, a ring corridor, open space, a straight corridor with no features, and a round
room. Then each fault is staged in the cluttered world, and the table gives the shares of robots
that raise an alarm within 2 s and within 8 s.
"""

import sys
from collections import Counter
from pathlib import Path

import click
import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "test"))

from monitored import BARE, MonitoredRobots, bare_world

from cbrl_ros.robot.profile import load_profile
from cbrl_ros.worlds.loading import load_world

RINGS = {
    "khepera": "corridor",
    "khepera4": "corridor",
    "epuck2": "corridor_small",
    **dict.fromkeys(("thymio", "turtlebot3", "create3", "ros2_control"), "corridor_large"),
    "jackal": "corridor_large",
}
FAULTS = ("stall", "slip", "frozen", "lifted")
SEEDS = 40
SAME_ALARM_S = 3.0
IN_TIME_S, WATCHED_S = 2.0, 8.0


def worlds(profile):
    yield load_world("generated", profile, seed=1)
    yield load_world(RINGS.get(profile.name, "corridor_large"))
    yield from (bare_world(kind, profile) for kind in BARE)


def false_alarms(raised):
    last = {}
    for each in raised:
        if each.time - last.get(each.robot, -np.inf) > SAME_ALARM_S and not each.touched:
            yield each
        last[each.robot] = each.time


def times_to_alarm(profile, world, seeds, fault):
    robots = MonitoredRobots(profile, world, seeds, flawed=np.arange(len(seeds)) % 4 > 1)
    robots.run(20)
    began, times = robots.time, np.full(len(seeds), np.inf)
    robots.stage(fault)
    for each in robots.run(WATCHED_S):
        times[each.robot] = min(times[each.robot], each.time - began)
    return times


@click.command(help=__doc__)
@click.option("--robots", default=",".join(RINGS), help="Shipped names or profile files.")
@click.option("--hours", default=10.0, help="Robot-hours for each robot.")
@click.option("--first-seed", default=0)
def main(robots, hours, first_seed):
    print(f"| Robot | Robot-hours | False alarms | {' | '.join(FAULTS)} |\n{'|---' * 7}|")
    seeds = range(first_seed, first_seed + SEEDS)
    for profile in map(load_profile, robots.split(",")):
        places, found = list(worlds(profile)), Counter()
        for world in places:
            fleet = MonitoredRobots(profile, world, seeds, flawed=np.arange(SEEDS) % 4 > 1)
            for each in false_alarms(fleet.run(3600 * hours / SEEDS / len(places))):
                found[each.alarm.name] += 1
                print(profile.name, world.name, each[:2], each.alarm.name, file=sys.stderr)
        cells = []
        for fault in FAULTS:
            times = times_to_alarm(profile, places[0], seeds, fault)
            cells.append(f"{np.mean(times <= IN_TIME_S):.0%}, {np.mean(times <= WATCHED_S):.0%}")
        print(
            f"| `{profile.name}` | {hours:g} | {found.total()} | {' | '.join(cells)} |", flush=True
        )


if __name__ == "__main__":
    main()
