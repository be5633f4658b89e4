"""The keys of a profile that make a simulated robot imperfect. No agent or guard reads them."""

from typing import Annotated

from pydantic import Field

from cbrl_ros.settings import Settings, setting

Gain = Annotated[float, Field(ge=0.1, le=2)]


class FlawFields(Settings):
    sensor_delay: float = setting(
        0.0, "Age of simulated ranges and odometry on arrival.", unit="s", low=0, high=2
    )
    command_delay: float = setting(
        0.0, "Time that a command takes to the simulated wheels.", unit="s", low=0, high=2
    )
    delay_jitter: float = setting(
        0.0, "Each simulated message takes up to this much longer.", unit="s", low=0, high=2
    )
    message_loss: float = setting(0.0, "Share of simulated messages lost.", low=0, high=0.9)
    sensors_fire_in_turn: bool = setting(
        False, "Whether simulated sensors measure one after another, as sonars do."
    )
    motor_time_constant: float = setting(
        0.0, "Lag of the simulated motors.", unit="s", low=0, high=2
    )
    wheel_gains: tuple[Gain, Gain] = setting(
        (1.0, 1.0), "Share of its command that each simulated wheel reaches; odometry sees it."
    )
    wheel_radius_scales: tuple[Gain, Gain] = setting(
        (1.0, 1.0), "True radius of each simulated wheel, in wheel_radius; odometry misses it."
    )
    dead_band: float = setting(
        0.0, "A slower command does not turn a simulated wheel.", unit="m/s", low=0, high=1
    )
    range_gains: tuple[Gain, ...] = setting(
        (1.0,), "What a simulated sensor reads for a range of 1: one number, or one each."
    )
    range_dropout: float = setting(
        0.0, "Share of simulated readings that wrongly say nothing is seen.", low=0, high=1
    )
