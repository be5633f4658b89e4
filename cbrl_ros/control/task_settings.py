"""The TD3 learner's settings, with defaults for tasks that are harder than the paper's."""

from cbrl_ros.learning.td3.settings import Additions, Td3Settings
from cbrl_ros.settings import inherited, setting

STRUCTURE = (
    "actor",
    "g",
    "actor_units",
    "connection_probability",
    "input_weight",
    "bypass_gain",
    "critic_input",
    "critic_units",
    "critic_layers",
    "batch_size",
    *("calm_share", "slow_chaos", "memory", "return_steps"),
)


class ScaledSettings(Additions, Td3Settings):
    """For any task whose numbers are scaled."""

    input_weight: float = setting(
        1.0,
        "Deviation of the input to a unit, whatever the observation's size. It damps chaos.",
        low=0,
        high=100,
    )
    bypass_gain: float = inherited(Td3Settings, "bypass_gain", 2.0)
    critic_units: int = inherited(Td3Settings, "critic_units", 64)
    discount: float = inherited(Td3Settings, "discount", 0.98)
    tau: float = inherited(Td3Settings, "tau", 0.02)
    buffer_size: int = inherited(Td3Settings, "buffer_size", 100_000)
    actor_decay: float = setting(
        2e-3,
        "Pull of the actor's weights toward zero. Without it, actions can stick at their limits.",
        low=0,
        high=1,
    )


class AgentSettings(ScaledSettings):
    g: float = inherited(Td3Settings, "g", 2.6)
    actor_units: int = inherited(Td3Settings, "actor_units", 128)
    input_weight: float = inherited(ScaledSettings, "input_weight", 1.5)
    actor_rate: float = inherited(Td3Settings, "actor_rate", 1e-3)
    critic_rate: float = inherited(Td3Settings, "critic_rate", 2e-3)
    actor_decay: float = inherited(ScaledSettings, "actor_decay", 1e-4)
    discount: float = inherited(Td3Settings, "discount", 0.99)
    memory: int = inherited(Additions, "memory", 12)
    slow_chaos: float = inherited(Additions, "slow_chaos", 2.5)
    calm_share: float = inherited(Additions, "calm_share", 0.75)
    saturation_cost: float = inherited(Additions, "saturation_cost", 0.01)
    return_steps: int = inherited(Additions, "return_steps", 3)


class RobotSettings(ScaledSettings):
    g: float = inherited(Td3Settings, "g", 2.1)
    actor_units: int = inherited(Td3Settings, "actor_units", 192)
    actor_rate: float = inherited(Td3Settings, "actor_rate", 4e-4)
    critic_rate: float = inherited(Td3Settings, "critic_rate", 1e-3)
    batch_size: int = inherited(Td3Settings, "batch_size", 128)


class ReachSettings(AgentSettings):
    """The route does the looking ahead, and its reward comes at once."""

    g: float = inherited(Td3Settings, "g", 2.1)
    input_weight: float = inherited(ScaledSettings, "input_weight", 1.0)
    batch_size: int = inherited(Td3Settings, "batch_size", 128)
    discount: float = inherited(Td3Settings, "discount", 0.85)
    memory: int = inherited(Additions, "memory", 0)
    slow_chaos: float = inherited(Additions, "slow_chaos", 0.0)
    return_steps: int = inherited(Additions, "return_steps", 1)
