import subprocess
import sys

import numpy as np
import pytest

from cbrl_ros.sim.scoring import Trace, drives_well, score_phase
from cbrl_ros.worlds.floor import Floor
from cbrl_ros.worlds.world import World, rectangle

WALLS = [rectangle(0, side, 12, 0.1) for side in (-6, 6)]
WALLS += [rectangle(side, 0, 0.1, 12) for side in (-6, 6)]
HALL = Floor(World("hall", tuple(WALLS)), 0.1)


def circle(radius, speed, minutes):
    angles = np.arange(600 * minutes) * 0.1 * speed / radius
    pose = np.column_stack([radius * np.cos(angles), radius * np.sin(angles), angles])
    zeros = np.zeros(len(pose))
    return score_phase(Trace(pose, zeros > 0, zeros > 0, *[zeros] * 4), 0.1, HALL)


@pytest.mark.parametrize("command", ["train --seeds 0", pytest.param("run", marks=pytest.mark.ros)])
def test_clean_driving_under_a_speed_limit_is_good(tmp_path, command):
    options = f"{command} corridor --speed-limit 0.3 --learn-minutes 1 --drive-minutes 0.5".split()
    program = [sys.executable, "-m", "cbrl_ros", *options, "--out", tmp_path]
    assert "drove well: 1 of 1" in subprocess.check_output(program, text=True)


@pytest.mark.parametrize(("top_speed", "minutes"), [(0.3, 2), (0.3, 0.5), (0.06, 2), (0.03, 10)])
def test_on_a_large_floor_roaming_is_good_but_circling_and_creeping_are_not(top_speed, minutes):
    assert drives_well(circle(5, 0.7 * top_speed, minutes), top_speed)
    assert not drives_well(circle(top_speed, 0.7 * top_speed, minutes), top_speed)
    assert not drives_well(circle(5, 0.35 * top_speed, minutes), top_speed)
