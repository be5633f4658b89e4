"""How often a robot drives into a moving obstacle: python benchmarks/moving_obstacles.py

Arguments: [SEEDS [FIRST_SEED [ROBOT:WORLD:OBSTACLES ...]]]. Each seed learns for 3 minutes and
drives for 2, among obstacles at half its speed. An obstacle that walks into the robot stops 5 mm
from it. A move of the robot that closes that gap counts, as does any other move into one.
"""

import sys

import numpy as np

from cbrl_ros.experiments.training import Job
from cbrl_ros.robot.profile import load_profile
from cbrl_ros.sim.scoring import net_speeds
from cbrl_ros.worlds.settings import WorldSettings

CASES = [
    "turtlebot3:corridor_large:4",
    "turtlebot3:generated:4",
    "khepera:arena:2",
    "khepera:generated:4",
]


def measure(robot, world, obstacles, seeds):
    profile = load_profile(robot)
    job = Job(world, profile, world_settings=WorldSettings(moving_obstacles=int(obstacles)))
    fleet = job.fleet(seeds)
    simulator = fleet.environment.simulator
    solid, sense = simulator.worlds.solid, simulator.sense
    into_obstacle, met = np.zeros((2, len(seeds)), bool)

    def watch(points):
        gaps = simulator.worlds.traffic.outlines.clearance(points) - profile.radius
        into_obstacle[gaps < 0] = True
        met[gaps < profile.penalty_distance / 2] = True
        return solid(points)

    def sense_blindly():
        """As the real scanner does, which the simulator leaves out."""
        ranges = sense()
        is_hidden = ranges + profile.insets < profile.sensor_min_range
        return np.where(is_hidden, profile.sensor_reach, ranges)

    simulator.worlds.solid = watch
    if profile.too_near == "nothing_seen":
        simulator.sense = sense_blindly
    traces = fleet.run(profile.steps_in(5), profile.steps_in(3))
    driving = [trace[profile.steps_in(3) :] for trace in traces]
    speed = np.mean([net_speeds(trace.pose[:, :2], profile.period).mean() for trace in driving])
    stops = np.mean([trace.stopped.sum() for trace in driving]) / 2
    untouched = sum(not trace.touching.any() for trace in traces)
    return met.sum(), (~into_obstacle).sum(), untouched, f"{speed:.3f}", f"{stops:.1f}"


count = int(sys.argv[1]) if len(sys.argv) > 1 else 100
first = int(sys.argv[2]) if len(sys.argv) > 2 else 0
print(
    "| Robot | World | Obstacles | Seeds that came near one | Drove into none | Touched nothing "
    "| Net speed (m/s) | Stops a minute |\n" + "|---" * 8 + "|"
)
for case in sys.argv[3:] or CASES:
    cells = [*case.split(":"), *measure(*case.split(":"), range(first, first + count))]
    print("|", " | ".join(map(str, cells)), "|", flush=True)
