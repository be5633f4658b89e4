"""How soon zero reaches a robot after each kind of fault: python benchmarks/failsafe.py [REPEATS]

`cbrl deploy` drives a rehearsal robot in real time, with 20 ms of delay and 2% of messages lost.
"""

import os
import random
import signal
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
sys.path.append(str(Path(__file__).parents[1] / "test"))

from deployed import deployed

WATCHED_S = 1.0
ROBOTS = {"khepera": "corridor", "turtlebot3": "corridor_large"}


def stage(fault):
    return lambda run: setattr(run.robot, "fault", fault)


def send(node, number):
    return lambda run: (run.process(node) if node else run.command).send_signal(number)


def call(*services):
    return lambda run: [run.graph.call(f"guard/{service}") for service in services]


def jump(seconds):
    return lambda run: run.robot.jump_clock(seconds)


# Each fault, with what mends it; those with no mend end the run.
FAULTS = {
    "a sensor falls silent": (stage("silent"), stage("none")),
    "a sensor's stamps freeze": (stage("stale"), stage("none")),
    "a sensor reads invalid": (stage("invalid"), stage("none")),
    "odometry falls silent": (stage("no_odometry"), stage("none")),
    "emergency stop": (call("emergency_stop"), call("release", "arm")),
    **{
        f"{node} frozen": (send(node, signal.SIGSTOP), send(node, signal.SIGCONT))
        for node in ("critic", "actor", "guard")
    },
}
CLOCK_FAULTS = {
    "sim time stops": (stage("clock_stopped"), stage("none")),
    "the clock jumps back": (jump(-5), call("arm")),
    "the clock jumps ahead": (jump(5), call("arm")),
}
ENDINGS = {
    **{s.name: send("", s) for s in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)},
    **{f"{n} killed": send(n, signal.SIGKILL) for n in ("critic", "actor", "guard")},
    "cbrl deploy killed": send("", signal.SIGKILL),
}


def time_to_zero(run, cause, watched=WATCHED_S):
    """From the fault to the zero after which nothing else came."""
    run.until_moving()
    time.sleep(random.uniform(0.2, 0.4))
    run.graph.until(lambda: not run.zeros_at_end())
    began = time.monotonic()
    cause(run)
    time.sleep(watched)
    zeros = run.zeros_at_end()
    return max(run.commands[-zeros].wall_time - began, 0.0) if zeros else float("inf")


def measure(robot, repeats, scratch):
    def start(name, *arguments, **link):
        out = Path(scratch, f"{robot} {name}")
        return deployed(out, "--arm", *arguments, robot=robot, world=ROBOTS[robot], **link)

    worst = {}
    for faults, session in (
        (FAULTS, start("faults")),
        (CLOCK_FAULTS, start("clock", "--use-sim-time", clock_speed=1)),
    ):
        with session as run:
            for name, (cause, mend) in [*faults.items()] * repeats:
                worst[name] = max(worst.get(name, 0), time_to_zero(run, cause))
                mend(run)
    for name, cause in ENDINGS.items():
        with start(name) as run:
            worst[name] = time_to_zero(run, cause, watched=2.5)
    return worst


def main(repeats=3):
    with TemporaryDirectory() as scratch:
        columns = [measure(robot, repeats, scratch) for robot in ROBOTS]
    print(f"| Fault | {' | '.join(f'`{robot}`, s' for robot in ROBOTS)} |\n|---|---|---|")
    for name in columns[0]:
        print(f"| {name} | {' | '.join(f'{column[name]:.2f}' for column in columns)} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
