"""An anticipation experiment: in Gazebo if installed, or with deploy:=true on a robot."""

from cbrl_ros.nodes.anticipation_system import ANTICIPATION_GROUPS, anticipation_system
from cbrl_ros.nodes.launching import launch_description


def generate_launch_description():
    return launch_description(
        __file__,
        lambda given, settings: anticipation_system(given["out"], settings),
        ANTICIPATION_GROUPS,
        defaults={"sim": "auto"},
    )
