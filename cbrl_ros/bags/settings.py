"""The settings of recording, and of reading a bag."""

from cbrl_ros.seeds import seed_setting
from cbrl_ros.settings import Settings, setting


class Recording(Settings):
    record: bool = setting(True, "Record the run as a bag, in bag/ of its result folder.")


class BagChoice(Settings):
    """Whatever is left empty is found from the bag."""

    robot: str = setting("", "A shipped robot, or a profile file; by default the bag's own.")
    policy: str = setting("", "A policy file to run on the recording, or to go on from.")
    bag_namespace: str = setting("", "The robot's namespace, where a bag holds several.")
    ranges: str = setting("", "The range topics, with commas between.")
    odom: str = setting("", "The odometry topic.")
    commands: str = setting("", "The topic of the commands that the robot took.")

    @property
    def range_topics(self) -> list[str]:
        return self.ranges.replace(",", " ").split()


class Nearness(Settings):
    near: float = setting(
        0.0,
        "A range shorter than this is a near miss; 0 is the robot's penalty distance or, for an "
        "unknown robot, 0.3 m.",
        unit="m",
        low=0,
        high=100,
    )


class Start(Settings):
    seed: int = seed_setting("Seed of a new critic's reservoir.")


class Playback(Settings):
    rate: float = setting(
        1.0, "Speed of the replay; 1 is as recorded, and 0 as fast as possible.", low=0, high=1000
    )


class PlayedBag(Settings):
    bag: str = setting("", "The bag to play: its folder, or one of its files.")
