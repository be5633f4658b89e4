"""The learner's settings. None has a unit of length or speed: the robot's profile gives those."""

from typing import Literal

from cbrl_ros.learning.exploration import Source
from cbrl_ros.settings import Settings, setting


class LearnerSettings(Settings):
    neurons: int = setting(128, "Size of the critic's reservoir.", low=2, high=2048)
    spectral_radius: float = setting(
        0.6, "Strength of the reservoir's memory; 0 gives none.", low=0, high=1.5
    )
    connectivity: float = setting(0.2, "Share of neuron pairs that are joined.", low=0.01, high=1)
    range_gain: float = setting(0.5, "Largest weight from a range to a neuron.", low=0.01, high=10)
    action_gain: float = setting(0.4, "Largest weight from an action.", low=0.01, high=10)
    bias_gain: float = setting(0.8, "Largest bias of a neuron.", low=0, high=10)
    use_pose: bool = setting(
        False, "Also give the critic the odometry pose, which ties a policy to one place."
    )
    rule: Literal["lstd", "rls"] = setting("lstd", "How the critic's readout is fitted.")
    discount: float = setting(0.85, "γ: how far ahead the critic looks.", low=0, high=0.995)
    trace_decay: float = setting(0.3, "λ of LSTD(λ).", low=0, high=1)
    ridge: float = setting(0.1, "Pull of the readout toward zero.", low=1e-6, high=1000)
    stop_penalty: float = setting(4.0, "Penalty for a stop by the guard.", low=0, high=100)
    mirror: bool = setting(
        True, "Also learn from the left-right mirror image, if the sensors are symmetric."
    )
    cruise: float = setting(
        0.8, "Share of top speed where no penalty is foreseen.", low=0.05, high=1
    )
    speed_gain: float = setting(
        1.0, "How hard the actor's speed follows the critic.", low=0, high=100
    )
    turn_gain: float = setting(8.0, "How hard its steering follows the critic.", low=0, high=100)
    exploration: Source = setting("chaos", "Where exploration comes from.")
    exploration_gain: float = setting(0.7, "Size of exploration at its height.", low=0, high=3)


# A policy's reservoir is made from these, so they cannot change once it exists.
STRUCTURE = (
    "neurons",
    "spectral_radius",
    "connectivity",
    "range_gain",
    "action_gain",
    "bias_gain",
    "use_pose",
    "rule",
)
