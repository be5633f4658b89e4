"""How long a simulated run learns, and how long it then drives."""

from pydantic import field_validator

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
    learn_minutes: float = setting(0.0, "Must be 0. A result's settings.yaml holds it.")

    @field_validator("learn_minutes")
    @classmethod
    def _none(cls, minutes: float) -> float:
        if minutes:
            raise ValueError("evaluate learns nothing; give 0, or use cbrl train")
        return minutes
