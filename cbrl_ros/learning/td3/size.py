"""How much memory training takes, and how many agents are worth training side by side."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from cbrl_ros.errors import UserError
from cbrl_ros.learning.td3.settings import Td3Settings

MAX_AGENT_BYTES, BLOCK_BYTES, MAX_BLOCK = 4e9, 1e9, 1000
CACHE_BYTES = 20e6  # on the CPU, a block is quickest if what one step reads fits the cache


def largest_block(
    settings: Td3Settings, observation_size: int, action_size: int, steps: int
) -> int:
    """An agent that is too large by itself is refused."""
    units, width, batch = settings.actor_units, settings.critic_units, settings.batch_size
    networks = 10 * settings.critic_layers * width * (width + batch) + units * max(units, 4 * batch)
    record = 2 * (units * settings.has_readout + observation_size + 3)
    in_all, in_a_step = (
        4 * (networks + (min(settings.buffer_size, count) + batch) * record + count * action_size)
        for count in (steps, batch)
    )
    if in_all > MAX_AGENT_BYTES:
        raise UserError(
            f"One agent would need {in_all / 1e9:.0f} GB, and the limit is "
            f"{MAX_AGENT_BYTES / 1e9:.0f}; lower buffer_size, steps or the networks' sizes."
        )
    cached = CACHE_BYTES // in_a_step if settings.device == "cpu" else MAX_BLOCK
    return int(np.clip(min(BLOCK_BYTES // in_all, cached), 1, MAX_BLOCK))


def thinned(state: Mapping[str, NDArray], most: int) -> dict[str, NDArray]:
    """A learner's state with only an even sample of its experience."""
    stored = state["records"].shape[1]
    sample = state["records"][:, np.linspace(0, stored - 1, min(stored, most)).astype(int)]
    return {**state, "records": sample, "steps": np.array(sample.shape[1])}
