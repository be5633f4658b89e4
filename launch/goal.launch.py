"""TD3-CBRL learns the goal task. With rviz:=true, the goal tool of RViz moves the goal."""

from cbrl_ros.launching import launch_description


def generate_launch_description():
    return launch_description(__file__)
