"""A bag is played into the live critic and actor. Nothing in it can move a robot."""

from cbrl_ros.bags.settings import BagChoice, Playback
from cbrl_ros.nodes.launching import launch_description
from cbrl_ros.nodes.replay_system import replay_system
from cbrl_ros.nodes.settings import Hosting


def generate_launch_description():
    return launch_description(
        __file__,
        lambda given, settings: replay_system(given["bag"], given["out"], *settings),
        (BagChoice, Playback, Hosting),
        arguments={"bag": ("", "The bag to play: its folder, or one of its files.")},
    )
