"""Does each shipped robot learn to drive through `cbrl deploy`, over DDS, with delay and loss?

    python benchmarks/profiles.py [--robots khepera,thymio] [--seeds 0-9] [--real-time]

Each run is the whole deployed system against a rehearsal robot. The robot's clock skips idle time
but runs at real time while a command is due, so the computer's own delay counts. Contacts, speed
and coverage come from the robot's true pose; guard stops come from the run's summary. An alarm of
the guard ends the script with the run's log.
"""

import json
import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np

from cbrl_ros.cli.options import seeds_option
from cbrl_ros.control.topics import GUARD_EVENTS
from cbrl_ros.errors import UserError
from cbrl_ros.nodes.message_types import message_class
from cbrl_ros.robot.profile import load_profile
from cbrl_ros.robot.ranges import range_message_type
from cbrl_ros.sim.rehearsal_settings import RehearsalSettings
from cbrl_ros.sim.scoring import contact_starts, drives_well, score_phase
from cbrl_ros.worlds.loading import load_world

WORLDS = {
    "khepera": "corridor",
    "khepera4": "corridor",
    "epuck2": "corridor_small",
    "thymio": "corridor_large",
    "turtlebot3": "corridor_large",
    "create3": "corridor_large",
    "ros2_control": "corridor_large",
}
DRIVE_MINUTES = 2
CLOCK_SPEED = 20


def take_domain(domains):
    """/clock has no namespace, so runs side by side need a DDS domain each."""
    os.environ.update(ROS_DOMAIN_ID=str(domains.get()), ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST")


def note_alarm(alarms, event):
    if "trying to get free" in event.data or "; disarmed" in event.data:
        alarms.append(event.data)


def deploy(name, seed, learn_minutes, real_time):
    from std_msgs.msg import String

    from cbrl_ros.tools.rehearsal import RehearsalRobot
    from cbrl_ros.tools.standalone import own_context

    profile = driver = load_profile(name)
    link = RehearsalSettings(clock_speed=0 if real_time else CLOCK_SPEED)
    if seed % 2 and profile.command_type == "auto":
        driver = driver.changed(command_type="twist_stamped")
    if seed % 2 and name == "turtlebot3":
        driver, link = driver.changed(nothing_seen=["nan"]), link.changed(scan_beams=0)
    namespace = f"{name}_{seed}"
    options = f"--robot {name} --seed {seed} --namespace {namespace} --arm --no-record"
    options += f" --learn-minutes {learn_minutes} --drive-minutes {DRIVE_MINUTES}"
    options += "" if real_time else " --use-sim-time --no-disarm-on-clock-jump --max-outage 3600"
    with own_context() as (context, ending), TemporaryDirectory() as folder:
        world = load_world(WORLDS[name])
        robot = RehearsalRobot(driver, world, link, seed, context=context, namespace=namespace)
        command = [sys.executable, "-m", "cbrl_ros", "deploy", "--out", folder, *options.split()]
        with (
            Path(folder, "log").open("w") as log,
            subprocess.Popen(command, stdout=log, stderr=log) as system,
        ):
            alarms = []
            robot.create_subscription(String, GUARD_EVENTS, partial(note_alarm, alarms), 100)
            robot.run(lambda: ending.is_set() or alarms or system.poll() is not None)
            system.terminate()
        robot.destroy_node()
        if system.returncode or alarms:
            raise RuntimeError(Path(folder, "log").read_text())
        (summary,) = json.loads(Path(folder, "summary.json").read_text())["runs"]
    return score(robot, profile, summary)


def score(robot, profile, summary):
    trace = robot.trace()
    end = np.flatnonzero(np.diff(trace.pose, axis=0).any(axis=1))[-1]
    driven = trace[max(0, end - profile.steps_in(DRIVE_MINUTES)) : end]
    driving = score_phase(driven, profile.period, robot.robot.simulator.floor)
    driving["guard_stops"] = summary["driving"]["guard_stops"]
    well = drives_well(driving, profile.driving_speed)
    if WORLDS[profile.name] == "corridor_large":
        # Two minutes are too few to cover 30% of its 12 m², so it must get half-way round.
        round_the_ring = np.ptp(np.unwrap(np.arctan2(driven.pose[:, 1], driven.pose[:, 0])))
        well = round_the_ring >= np.pi and drives_well(
            driving | {"coverage": None}, profile.driving_speed
        )
    return driving | {
        "well": well,
        "all_contacts": int(contact_starts(trace.touching).sum()),
        "learning_stops": summary["learning"]["guard_stops"],
    }


def row(name, runs):
    def median(key):
        return np.median([run[key] for run in runs])

    return (
        f"| `{name}` | `{WORLDS[name]}` | {sum(run['well'] for run in runs)} of {len(runs)} | "
        f"{sum(run['all_contacts'] for run in runs)} | {median('learning_stops'):g} | "
        f"{median('net_speed_mps'):.3f} | {median('coverage'):.0%} |"
    )


@click.command(help=__doc__)
@click.option("--robots", default=",".join(WORLDS))
@seeds_option("0-9")
@click.option("--learn-minutes", default=2.0)
@click.option("--jobs", default=2, help="Runs at once, in domains from ROS_DOMAIN_ID upward.")
@click.option("--real-time", is_flag=True, help="Use wall time: four minutes a run.")
def main(robots, seeds, learn_minutes, jobs, real_time):
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    spawning = get_context("spawn")
    domains = spawning.Queue()
    for job in range(jobs):
        domains.put(int(os.environ.get("ROS_DOMAIN_ID", 1)) + job)
    print("| Robot | World | Drive well | Contacts | Stops in learning | Net m/s | Coverage |")
    print("|---|---|---|---|---|---|---|", flush=True)
    with ProcessPoolExecutor(jobs, spawning, take_domain, (domains,)) as pool:
        for name in robots.split(","):
            try:
                message_class(range_message_type(load_profile(name)))
            except UserError as error:
                print(f"| `{name}` | Not run. {error} |")
                continue
            futures = [pool.submit(deploy, name, seed, learn_minutes, real_time) for seed in seeds]
            runs = []
            for seed, future in zip(seeds, futures, strict=True):
                runs.append(future.result())
                print(name, seed, runs[-1], file=sys.stderr)
            print(row(name, runs), flush=True)


if __name__ == "__main__":
    main()
