"""cbrl deploy"""

from cbrl_ros.cli.system_command import system_command
from cbrl_ros.systems.driving import DEPLOY_GROUPS, driving_system

HELP = """Learn or drive on the physical robot that --robot names, until Ctrl-C.

The robot stands still until it is armed.
"""
command = system_command(HELP, driving_system, DEPLOY_GROUPS)
