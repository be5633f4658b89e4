"""How a rehearsal robot's clock, network and sensors behave."""

from typing import Literal

from cbrl_ros.settings import setting
from cbrl_ros.sim.flaws import Imperfection

Fault = Literal[
    "none",
    "silent",
    "stale",
    "invalid",
    "no_odometry",
    "clock_stopped",
    "clock_jump",
    "stall",
    "slip",
    "frozen",
    "bump",
    "cliff",
    "wheel_drop",
]


class RehearsalSettings(Imperfection):
    delay: float = setting(
        0.02, "How long a message takes, in each direction.", unit="s", low=0, high=2
    )
    loss: float = setting(0.02, "Share of messages lost, in each direction.", low=0, high=0.9)
    clock_speed: float = setting(
        0.0,
        "Publish /clock, this many times as fast as the wall; 0 uses wall time. While a command "
        "is due it slows to real time, so the computer's delay counts as it would on a robot.",
        low=0,
        high=25,
    )
    stamps: Literal["synchronised", "boot", "zero"] = setting(
        "synchronised", "Whether stamps are the ROS time, count from the robot's start, or are 0."
    )
    scan_beams: int = setting(
        360,
        "Beams of a LaserScan; with 0 their count and first angle vary, as an LDS-02's do.",
        low=0,
        high=10_000,
    )
    fault: Fault = setting("none", "A fault to stage. Sensor faults hit the first range topic.")
    fault_at: float = setting(20.0, "When the fault begins.", unit="s", low=0, high=1e6)
    fault_duration: float = setting(3.0, "How long it lasts.", unit="s", low=0, high=1e6)
