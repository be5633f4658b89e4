"""How long a simulated run learns, and how long it then drives."""

from cbrl_ros.settings import Settings, setting

MAX_MINUTES = 6000


class Schedule(Settings):
    drive_minutes: float = setting(
        2.0,
        "Robot time spent driving with learning frozen, to be scored.",
        unit="min",
        low=0,
        high=MAX_MINUTES,
    )
    learn_minutes: float = setting(
        3.0, "Robot time spent learning first.", unit="min", low=0, high=MAX_MINUTES
    )


class FrozenSchedule(Schedule):
    learn_minutes: float = setting(0.0, "Nothing is learned here; use cbrl train.", low=0, high=0)
