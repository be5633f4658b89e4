"""The learner's settings. The defaults are those of the TD3-CBRL paper."""

from typing import Literal

from pydantic import model_validator
from typing_extensions import Self

from cbrl_ros.settings import Settings, setting


class Additions(Settings):
    """What the paper's method lacks. These defaults turn all of it off."""

    memory: int = setting(
        0,
        "Most numbers about the past for the critics and the actor. They get only those that "
        "help to predict the task.",
        low=0,
        high=256,
    )
    slow_chaos: float = setting(
        0.0,
        "Strength of the slow chaos in the first actions. It fades as training goes on.",
        low=0,
        high=10,
    )
    calm_share: float = setting(
        0.0,
        "Share of the reservoir's units with no recurrent weights. They make control precise.",
        low=0,
        high=1,
    )
    saturation_cost: float = setting(
        0.0, "Cost of pressing an action against its limit, where learning stops.", low=0, high=1
    )
    return_steps: int = setting(
        1, "Real rewards in the critics' target.", unit="steps", low=1, high=100
    )


class Td3Settings(Settings):
    actor: Literal["reservoir", "mlp", "mlp-noise", "random"] = setting(
        "reservoir",
        "A readout of a chaotic reservoir; an MLP with no exploration; an MLP with ordinary "
        "TD3's noise; or a readout of random numbers.",
    )
    g: float = setting(
        2.2, "Spectral radius of the reservoir. Below about 2 it explores little.", low=0, high=100
    )
    actor_units: int = setting(
        256, "Units in the reservoir, the random layer or the MLP's hidden layer.", low=1, high=4096
    )
    connection_probability: float = setting(
        0.1, "Share of the reservoir's recurrent weights that are not zero.", low=0.001, high=1
    )
    input_weight: float = setting(
        0.5, "Bound of the reservoir's input weights. Strong input damps chaos.", low=0, high=100
    )
    reset_reservoir: bool = setting(False, "Zero the reservoir at the start of each episode.")
    bypass_gain: float = setting(
        1.0,
        "Factor on the observation where the actor and the critics read it. Above 1, they learn "
        "from it faster than from the reservoir.",
        low=0.001,
        high=1000,
    )
    critic_input: Literal["observation", "reservoir"] = setting(
        "observation",
        "What the critics see beside the action: the observation, or the reservoir's state too, "
        "which is the paper's literal reading and seldom learns.",
    )
    critic_units: int = setting(32, "ReLU units in a critic's hidden layers.", low=1, high=2048)
    critic_layers: int = setting(2, "Hidden layers of a critic.", low=1, high=8)
    actor_rate: float = setting(3e-4, "Adam's learning rate for the actor.", low=0, high=1)
    critic_rate: float = setting(3e-4, "Adam's learning rate for the critics.", low=0, high=1)
    discount: float = setting(0.95, "Weight of the next step's value, γ.", low=0, high=1)
    tau: float = setting(
        0.05, "Share of the way that the target networks move at each update, τ.", low=0, high=1
    )
    policy_delay: int = setting(
        2, "Critic updates for each update of the actor and the targets.", low=1, high=1000
    )
    buffer_size: int = setting(
        64, "Transitions that are remembered.", unit="steps", low=1, high=10_000_000
    )
    batch_size: int = setting(
        64,
        "Transitions in an update. They are spread evenly over the buffer, not drawn at random.",
        unit="steps",
        low=1,
        high=65_536,
    )
    action_noise: float = setting(
        0.1, "Standard deviation of the exploration noise; mlp-noise only.", low=0, high=10
    )
    target_noise: float = setting(
        0.2, "Standard deviation of the noise on target actions; mlp-noise only.", low=0, high=10
    )
    target_noise_clip: float = setting(0.5, "Bound of the noise on target actions.", low=0, high=10)
    device: Literal["cpu", "cuda"] = setting("cpu", "Where the networks are trained.")

    @model_validator(mode="after")
    def _batch_fits_the_buffer(self) -> Self:
        if self.batch_size > self.buffer_size:
            raise ValueError(
                f"batch_size ({self.batch_size}) is larger than buffer_size ({self.buffer_size}); "
                "lower the one or raise the other"
            )
        return self

    @property
    def additions(self) -> Additions:
        return self if isinstance(self, Additions) else Additions()

    @property
    def has_readout(self) -> bool:
        """Whether the actor is a linear readout of a fixed layer, and so not an MLP."""
        return self.actor in ("reservoir", "random")
