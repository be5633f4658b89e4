"""Searches the Braitenberg baseline's gains for robots, and stores them in config/braitenberg.yaml.

python benchmarks/baseline.py [ROBOT ...]

The gains have no units, so the search for a new robot starts from the khepera's.
"""

import sys

from cbrl_ros.control.braitenberg import GAINS_FILE
from cbrl_ros.experiments.baseline_search import search_gains
from cbrl_ros.files import read_yaml, share_folder, shipped_names, write_yaml
from cbrl_ros.robot.profile import FOLDER, load_profile

path = share_folder() / GAINS_FILE
for robot in sys.argv[1:] or shipped_names(FOLDER, ".yaml"):
    profile = load_profile(robot)
    gains = (
        search_gains(profile, read_yaml(path).get(profile.name) or read_yaml(path)["khepera"])
        .round(3)
        .tolist()
    )
    print(profile.name, gains, flush=True)
    write_yaml(path, read_yaml(path) | {profile.name: gains})
