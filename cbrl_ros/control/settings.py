"""The learner's settings. None has a unit of length or speed: the robot's profile gives those."""

from typing import Literal

from cbrl_ros.learning.exploration import Source
from cbrl_ros.settings import Settings, setting
from cbrl_ros.tasks.avoid import RewardSettings


class AgentChoice(Settings):
    agent: str = setting(
        "", "esn, td3, or your own as FILE.py:CLASS; by default the policy's, or esn."
    )
    task: str = setting("avoid", "avoid, or a RobotTask of your own as FILE.py:CLASS.")


class LearnerSettings(RewardSettings):
    neurons: int = setting(128, "Size of the critic's reservoir.", low=2, high=2048)
    spectral_radius: float = setting(
        0.2, "Strength of the reservoir's memory; 0 gives none.", low=0, high=1.5
    )
    connectivity: float = setting(0.2, "Share of neuron pairs that are joined.", low=0.01, high=1)
    range_gain: float = setting(0.76, "Weight from a front sensor to a neuron.", low=0.01, high=10)
    action_gain: float = setting(0.16, "Largest weight from an action.", low=0.01, high=10)
    bias_gain: float = setting(1.1, "Largest bias of a neuron.", low=0, high=10)
    use_pose: bool = setting(
        False, "Also give the critic the odometry pose, which ties a policy to one place."
    )
    rule: Literal["lstd", "rls"] = setting("lstd", "How the critic's readout is fitted.")
    discount: float = setting(0.63, "γ: how far ahead the critic looks.", low=0, high=0.98)
    trace_decay: float = setting(0.3, "λ of LSTD(λ).", low=0, high=1)
    ridge: float = setting(0.007, "Pull of the readout toward zero.", low=1e-6, high=1000)
    memory_time: float = setting(
        90.0,
        "How long evidence lasts while exploration is at its height.",
        unit="s",
        low=1,
        high=1e6,
    )
    mirror: bool = setting(True, "Also learn from the left-right mirror image of each step.")
    predictor: bool = setting(
        True, "Act on the ranges that are predicted for the moment when the command takes effect."
    )
    eagerness: float = setting(
        1.05,
        "Speed sought where no penalty is predicted: -1 is still, 0 half and 1 the top. More than "
        "1 holds the top against a small penalty.",
        low=-1,
        high=3,
    )
    speed_gain: float = setting(
        1.35, "How hard the actor's speed follows the critic.", low=0, high=100
    )
    turn_gain: float = setting(1.15, "How hard its steering follows the critic.", low=0, high=100)
    tolerance: float = setting(0.46, "Predicted penalty that the actor ignores.", low=0, high=100)
    wander: float = setting(
        0.39,
        "Largest chaotic steering that stays when frozen. With none, the robot repeats one lap.",
        low=0,
        high=1,
    )
    exploration: Source = setting("chaos", "Where exploration comes from.")
    exploration_gain: float = setting(1.0, "Size of exploration at its height.", low=0, high=5)
    exploration_time: float = setting(
        100.0,
        "How slowly exploration decays while predictions come true.",
        unit="s",
        low=1,
        high=1e6,
    )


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
