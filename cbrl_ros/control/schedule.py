"""How long a simulated run learns, and how long it then drives."""

from cbrl_ros.settings import Settings, setting

MAX_MINUTES = 6000


class Schedule(Settings):
    learn_minutes: float = setting(
        3.0, "Robot time spent learning.", unit="min", low=0, high=MAX_MINUTES
    )
    drive_minutes: float = setting(
        2.0,
        "Robot time then spent driving, frozen, to be scored.",
        unit="min",
        low=0,
        high=MAX_MINUTES,
    )
