"""TD3-CBRL learns the goal task. With rviz:=true, the goal tool of RViz moves the goal."""

from cbrl_ros.nodes.goal_system import GOAL_GROUPS, goal_system
from cbrl_ros.nodes.launching import launch_description


def generate_launch_description():
    return launch_description(
        __file__,
        lambda given, settings: goal_system(given["out"], settings),
        GOAL_GROUPS,
    )
