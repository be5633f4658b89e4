"""cbrl replay"""

from cbrl_ros.cli.system_command import system_command
from cbrl_ros.systems.replay import REPLAY_GROUPS, replay_system

HELP = """Play BAG into the live critic and actor. This never sends a command to a robot.

One of our own bags repeats its run. With --policy, that policy runs frozen; on any other bag,
a new critic learns as it plays.
"""
command = system_command(HELP, replay_system, REPLAY_GROUPS, "bag")
