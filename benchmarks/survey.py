"""cbrl check --nudge, cbrl init --nudge and the start-up check, on simulated robots.

python benchmarks/survey.py MEASURE[,MEASURE] [TRIES] [ROBOT ...]

check     how many imperfect robots pass, touch nothing, and have their directions tested
init      how many imperfect robots get a profile, in what robot time, and its errors
drive     net speed in the second minute of learning, with the written and the shipped profile
rehearse  the same, but the real cbrl init measures a cbrl rehearse; only this one uses DDS
startup   false alarms of imperfect robots in their first 20 s
backward  how many robots with their sensors backward are disarmed before a contact
mirrored  the same for left and right
"""

import json
import signal
import subprocess
import sys
import time
from functools import cache
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))
from surveyed import SHIPPED, SimulatedLink, robot_named, sizes_of, world_of

from cbrl_ros.arrays import wrapped
from cbrl_ros.errors import UserError
from cbrl_ros.robot.profile import load_profile
from cbrl_ros.robot.ranges import Intensities
from cbrl_ros.sim.scoring import net_speeds

CBRL = [sys.executable, "-m", "cbrl_ros"]


def check(profile, seed):
    link = SimulatedLink(profile, seed, imperfect=True)
    if profile.range_type != "LaserScan":
        link.put_near_wall()
    problems, nudge = link.check(profile)
    if problems:
        print(f"  seed {seed}: {problems}")
    tested = bool(nudge.is_complete)
    return {"passed": not problems, "touched": link.touched, "tested": tested, "s": link.time}


def init(profile, seed):
    link = SimulatedLink(profile, seed, imperfect=True)
    try:
        found = link.init().profile()
    except UserError as error:
        print(f"  seed {seed}: {error}")
        return {"written": False, "touched": link.touched}
    figures = {"written": True, "touched": link.touched, "s": link.time}
    if profile.range_type == "LaserScan":
        return figures | {"degrees": abs(found.scan_yaw)}
    if profile.reads_intensities:  # at the distance from the rim that the sensors' mean gain gives
        gap = profile.sensor_reach / 3
        raw = Intensities(profile).raw_of(np.full(1, gap * link.flaws.range_gains.mean()))[0]
        figures["mm"] = 1000 * abs(np.interp(raw, *np.array(found.calibration)[::-1, ::-1].T) - gap)
    order = np.argsort(profile.sensor_frames) if profile.sensor_frames else slice(None)
    errors = np.degrees(wrapped(found.bearings - profile.bearings[order]))
    return figures | {"degrees": np.abs(errors).max()}


def drive(profile, seed):
    link = SimulatedLink(profile, seed)
    figures = compare(link.init().profile(), profile, seed)
    return figures | {"init s": link.time, "init touched": link.touched}


def rehearse(profile, seed):
    place = ["--namespace", "rehearsal"]
    sizes = [f"--{k.replace('_', '-')}={json.dumps(v)}" for k, v in sizes_of(profile).items()]
    start = [*CBRL, "rehearse", world_of(profile), "--robot", profile.name, f"--seed={seed}"]
    with TemporaryDirectory() as folder, subprocess.Popen(start, stdout=subprocess.PIPE) as robot:
        robot.stdout.readline()
        began, file = time.monotonic(), f"{folder}/written.yaml"
        done = subprocess.run(
            [*CBRL, "init", file, "--nudge", *place, *sizes], stdout=subprocess.DEVNULL
        )
        figures = {"failed": done.returncode != 0, "init s": time.monotonic() - began}
        robot.send_signal(signal.SIGINT)
        figures["init touched"] = b" 0 contacts" not in robot.communicate()[0]
        return figures | ({} if done.returncode else compare(load_profile(file), profile, seed))


def compare(written, truth, seed):
    figures = (*net_speed(written, truth, seed), *net_speed(truth, truth, seed))
    return dict(zip(("written", "touched", "shipped", "shipped touched"), figures, strict=True))


@cache
def net_speed(profile, truth, seed):
    link = SimulatedLink(truth)
    link.deploy(profile, 120, seed)
    path = np.array(link.path[len(link.path) // 2 :])
    return net_speeds(path, profile.period).mean(), link.touched


def startup(profile, seed, **truth):
    link = SimulatedLink(profile.model_copy(update=truth), seed, imperfect=True)
    alarm = bool(link.deploy(profile, 20, seed).contradiction)
    return {"alarm": alarm} | ({"in time": alarm and not link.touched} if truth else {})


def backward(profile, seed):
    if profile.range_type == "LaserScan":
        return startup(profile, seed, scan_yaw=180)
    return startup(profile, seed, sensor_bearings=np.add(profile.sensor_bearings, 180))


def mirrored(profile, seed):
    if profile.range_type == "LaserScan":
        return startup(profile, seed, scan_upside_down=True)
    return startup(profile, seed, sensor_bearings=np.negative(profile.sensor_bearings))


measures = (check, init, drive, rehearse, startup, backward, mirrored)
chosen = [each for each in measures if each.__name__ in sys.argv[1].split(",")]
for name, measure in product(sys.argv[3:] or (*SHIPPED, "jackal", "sonar"), chosen):
    rows = [measure(robot_named(name), seed) for seed in range(1, 1 + int([*sys.argv, 20][2]))]
    print(name, measure.__name__, end=": ")
    for key in dict.fromkeys(key for row in rows for key in row):
        values = [row[key] for row in rows if key in row]
        is_count = isinstance(values[0], bool)
        shown = sum(values) if is_count else f"{np.mean(values):.3g} (most {max(values):.3g})"
        print(key, shown, end="; ")
    print(flush=True)
