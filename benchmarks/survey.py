"""cbrl check --nudge, cbrl init --nudge and the start-up check, on simulated robots with no DDS.

python benchmarks/survey.py check|init|drive|startup [TRIES] [ROBOT ...]

check    how many imperfect robots pass, touch nothing, and have their directions tested
init     how many imperfect robots get a profile, in what robot time, and the error of its bearings
drive    net speed in the second minute of learning, with the written and the shipped profile
startup  false alarms of imperfect robots in their first 20 s
"""

import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))
from surveyed import SHIPPED, SimulatedLink, robot_named

from cbrl_ros.errors import UserError
from cbrl_ros.sim.scoring import net_speeds


def check(profile, seed):
    link = SimulatedLink(profile, seed, imperfect=True)
    problems, nudge = link.check(profile)
    if problems:
        print(f"  seed {seed}: {problems}")
    tested = not any("not tested" in note for note in nudge.notes)
    return {"passed": not problems, "touched": link.touched, "tested": tested, "s": link.time}


def init(profile, seed):
    link = SimulatedLink(profile, seed, imperfect=True)
    try:
        found = link.init().profile()
    except UserError as error:
        print(f"  seed {seed}: {error}")
        return {"written": False, "touched": link.touched}
    order = np.argsort(profile.sensor_frames) if profile.sensor_frames else slice(None)
    errors = np.angle(np.exp(1j * (found.bearings - profile.bearings[order])), deg=True)
    error = max(np.abs(errors).max(), abs(found.scan_yaw))
    return {"written": True, "touched": link.touched, "s": link.time, "worst degrees": error}


def drive(profile, seed):
    first = SimulatedLink(profile)
    figures = {}
    for name, used in (("written", first.init().profile()), ("shipped", profile)):
        link = SimulatedLink(profile)
        link.deploy(used, 120, seed)
        figures[name] = net_speeds(np.array(link.path[len(link.path) // 2 :]), used.period).mean()
        figures[f"{name} touched"] = link.touched
    return figures | {"init s": first.time, "init touched": first.touched}


def startup(profile, seed):
    link = SimulatedLink(profile, seed, imperfect=True)
    return {"alarm": bool(link.deploy(profile, 20, seed).contradiction)}


measure = {each.__name__: each for each in (check, init, drive, startup)}[sys.argv[1]]
for robot in sys.argv[3:] or (*SHIPPED, "sonar"):
    rows = [measure(robot_named(robot), seed) for seed in range(1, 1 + int([*sys.argv, 20][2]))]
    keys = dict.fromkeys(key for row in rows for key in row)
    means = {key: np.mean([row[key] for row in rows if key in row]) for key in keys}
    print(robot, *(f"{key} {mean:.3g};" for key, mean in means.items()), flush=True)
