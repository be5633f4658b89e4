"""The replay buffers of a population, and the batch that an update reads."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from cbrl_ros.learning.td3.kernels import gather_rows, quickest_view, store_in_slot
from cbrl_ros.learning.td3.settings import Td3Settings

GOLDEN_RATIO = (5**0.5 - 1) / 2


@dataclass(frozen=True)
class Transitions:
    """Views (agents, 1, values, transitions) of records."""

    action: Tensor
    features: Tensor
    reward: Tensor
    discount: Tensor
    next_features: Tensor


class Replay:
    """A ring of records for each agent. Fill the parts of `pending`, then call `add`.

    A record leads up to `return_steps` steps ahead, with the sum of their discounted rewards.
    """

    def __init__(
        self, settings: Td3Settings, agents: int, feature_size: int, action_size: int
    ) -> None:
        self._widths = [action_size, feature_size, 1, 1, feature_size]
        width = sum(self._widths)
        self._pending = torch.zeros(agents, 1, width)
        self.pending = [part.numpy() for part in self._pending[:, 0].split(self._widths, dim=1)]
        # Left empty, so that a large buffer takes memory only as it fills.
        self.records = torch.empty(agents, settings.buffer_size, width, device=settings.device)
        self.added, self._size = 0, settings.buffer_size
        self.batch_is_buffer = settings.batch_size == settings.buffer_size
        self._batch = self.records
        if not self.batch_is_buffer:
            self._batch = self.records.new_empty(agents, settings.batch_size, width)
        self._batch.zero_()
        self.batch = self._views(self._batch)
        self._newest = self._pending.to(settings.device)
        self.newest = self._views(self._newest)
        self._store = store_in_slot(self.records, 1, self._newest)
        self._gather = gather_rows(self.records.flatten(0, 1), self._batch.flatten(0, 1))
        self._places = np.arange(settings.batch_size)
        self._first_rows = np.arange(agents)[:, None] * settings.buffer_size
        self.return_steps = min(settings.additions.return_steps, settings.buffer_size)
        self.episode_steps = np.zeros(agents, np.int64)  # set it to 0 where an episode ends
        self._ages = np.arange(1, self.return_steps)
        # From the reward on: the reward, the discount and the next features.
        self._outcomes, self._newest_outcome = (
            quickest_view(part[..., action_size + feature_size :])
            for part in (self.records, self._newest)
        )

    def __len__(self) -> int:
        return min(self.added, self._size)

    @property
    def newest_slot(self) -> int:
        return (self.added - 1) % self._size

    def add(self) -> None:
        self.added += 1
        if self._newest is not self._pending:
            self._newest.copy_(self._pending)
        self._store(self.newest_slot)
        if self.return_steps > 1:
            self._extend_earlier_records()

    def sample(self) -> None:
        """Fills `batch` by the golden-ratio sequence, which is even and needs no random numbers."""
        if not self.batch_is_buffer:
            counts = self.added * len(self._places) + self._places
            slots = (counts * GOLDEN_RATIO % 1 * len(self)).astype(np.int64)
            self._gather((slots + self._first_rows).ravel())

    def _extend_earlier_records(self) -> None:
        agents, ages = np.nonzero(self.episode_steps[:, None] >= self._ages)
        slots = (self.newest_slot - 1 - ages) % self._size
        earlier, extended = self._outcomes[agents, slots, :2], self._newest_outcome[agents, 0]
        extended[:, :2] *= earlier[:, 1:]
        extended[:, 0] += earlier[:, 0]
        self._outcomes[agents, slots] = extended
        self.episode_steps += 1

    def _views(self, records: Tensor) -> Transitions:
        return Transitions(*records.mT.unsqueeze(1).split(self._widths, dim=2))
