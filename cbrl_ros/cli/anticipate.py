"""cbrl anticipate"""

from cbrl_ros.cli.system_command import system_command
from cbrl_ros.systems.anticipation import ANTICIPATION_GROUPS, anticipation_system

HELP = """Run one of the anticipation paper's experiments through the ROS nodes, behind the guard.

For a physical robot, give --deploy and --robot. For many seeds, see cbrl reproduce esn.
"""
command = system_command(HELP, anticipation_system, ANTICIPATION_GROUPS)
