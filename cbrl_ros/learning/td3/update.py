"""TD3's update, for every agent of a population at once."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor

from cbrl_ros.learning.td3.draws import Draws, Purpose
from cbrl_ros.learning.td3.kernels import Kernel, formula, joined, store_in_slot
from cbrl_ros.learning.td3.networks import Network, Perceptron
from cbrl_ros.learning.td3.parameters import Parameters
from cbrl_ros.learning.td3.replay import Replay, Transitions
from cbrl_ros.learning.td3.settings import Td3Settings


class Update:
    """With actor μ, twin critics Q₁ and Q₂, their target networks (′), and a batch of N:

        (1)  a′ = μ′(s′), plus clipped noise for the actor `mlp-noise`
        (2)  y = r + γ min(Q₁′(s′, a′), Q₂′(s′, a′)), with γ = 0 where s′ is terminal
        (3)  each critic descends  L = Σ (Q(s, a) - y)² / N

    and at every `policy_delay`-th step

        (4)  the actor descends  J = -Σ Q₁(s, μ(s)) / N
        (5)  θ′ ← θ′ + τ (θ - θ′), for the weights θ of all three networks

    `__call__` is the algorithm. Each method below it lists the operations of its equations, bound
    once to their tensors. A critic reads the action, then the last `critic_features` features.
    """

    def __init__(
        self,
        settings: Td3Settings,
        seeds: Sequence[int],
        actor: Network,
        replay: Replay,
        critic_features: int,
    ) -> None:
        self._settings, self._replay, self._seen = settings, replay, critic_features
        self._action_size = replay.batch.action.shape[2]
        hidden = [settings.critic_units] * settings.critic_layers
        sizes = [self._action_size + critic_features - 1, *hidden, 1]
        self.actor_network = actor
        self.critic_network = Perceptron(sizes, is_critic=True, copies=2)
        self.actor = Parameters(actor, seeds, Purpose.ACTOR, settings.actor_rate, settings.device)
        self.critics = Parameters(
            self.critic_network, seeds, Purpose.CRITICS, settings.critic_rate, settings.device
        )
        self._noise = None
        if settings.actor == "mlp-noise" and settings.target_noise:
            shape = tuple(replay.batch.action.shape[1:])
            self._noise = Draws(seeds, Purpose.TARGET_NOISE, shape, normal=True)

        self.targets, self._find_targets = self._target_kernels(replay.batch)
        # While the target networks stand still, only the new transition lacks its y.
        self._keeps_targets = (
            replay.batch_is_buffer and replay.return_steps == 1 and not self._noise
        )
        if self._keeps_targets:
            newest_target, self._find_newest_target = self._target_kernels(replay.newest)
            self._store_newest_target = store_in_slot(self.targets, 3, newest_target)
        self._train_critics = joined([*self._critic_kernels(replay.batch), *self.critics.descent()])
        moves = [part.target_move(settings.tau) for part in (self.actor, self.critics)]
        self._train_actor = joined(
            [*self._actor_kernels(replay.batch), *self.actor.descent(), *moves]
        )

    def __call__(self) -> None:
        settings, replay = self._settings, self._replay
        updates = replay.added - settings.batch_size
        if updates < 0:
            return
        phase = updates % settings.policy_delay
        replay.sample()
        if phase and self._keeps_targets:
            self._find_newest_target()
            self._store_newest_target(replay.newest_slot)
        else:
            self._find_targets()  # (1), (2)
        self.critics.count_update()
        self._train_critics()  # (3)
        if phase == settings.policy_delay - 1:
            self.actor.count_update()
            self._train_actor()  # (4), (5)

    def _target_kernels(self, batch: Transitions) -> tuple[Tensor, Kernel]:
        """Equations (1) and (2). Gives y too."""
        mu = self.actor_network.bind(self.actor.target, batch.next_features)
        inputs, join = self._critic_inputs(mu.outputs, batch.next_features)
        q = self.critic_network.bind(self.critics.target, inputs)
        y = batch.reward.new_zeros(batch.reward.shape)
        terms = batch.reward, batch.discount, *q.outputs.split(1, dim=1)
        kernels: list[Kernel] = [
            *mu.forward,  # a′ = μ′(s′)
            *([partial(self._add_noise, mu.outputs)] if self._noise else []),
            *join,
            *q.forward,  # Q₁′(s′, a′), Q₂′(s′, a′)
            formula(lambda r, gamma, q1, q2: r + gamma * q1.minimum(q2), *terms, out=y),
        ]
        return y, joined(kernels)

    def _critic_kernels(self, batch: Transitions) -> list[Kernel]:
        """The gradient of (3), for both critics."""
        inputs, join = self._critic_inputs(batch.action, batch.features)
        q = self.critic_network.bind(self.critics.weights, inputs, self.critics.gradient)
        n = self._settings.batch_size
        return [
            *join,
            *q.forward,  # Q(s, a)
            formula(lambda q, y: 2 / n * (q - y), q.outputs, self.targets, out=q.slopes),  # ∂L/∂Q
            *q.backward,  # ∂L/∂θ = ∂L/∂Q · ∂Q/∂θ
        ]

    def _actor_kernels(self, batch: Transitions) -> list[Kernel]:
        """The gradient of (4)."""
        mu = self.actor_network.bind(self.actor.weights, batch.features, self.actor.gradient)
        inputs, join = self._critic_inputs(mu.outputs, batch.features)
        q1 = replace(self.critic_network, copies=1).bind(
            self.critics.weights, inputs, input_slopes=(slice(self._action_size), mu.slopes)
        )
        q1.slopes.fill_(-1 / self._settings.batch_size)  # ∂J/∂Q₁ = -1 / N
        return [
            *mu.forward,  # a = μ(s)
            *join,
            *q1.forward[:-1],  # Q₁(s, a), but for the last layer, whose value is not needed
            *q1.backward,  # ∂J/∂a = ∂J/∂Q₁ · ∂Q₁/∂a
            *mu.backward,  # ∂J/∂θ = ∂J/∂a · ∂μ/∂θ
        ]

    def _critic_inputs(self, action: Tensor, features: Tensor) -> tuple[Tensor, list[Kernel]]:
        parts = [action, features[:, :, -self._seen :]]
        inputs = torch.cat(parts, dim=2).contiguous()
        places = inputs.split([self._action_size, self._seen], dim=2)
        return inputs, [formula(lambda x: x, a, out=b) for a, b in zip(parts, places, strict=True)]

    def _add_noise(self, actions: Tensor) -> None:
        assert self._noise
        bound = self._settings.target_noise_clip
        noise = self._settings.target_noise * self._noise.at(self._replay.added)
        actions.add_(torch.from_numpy(noise.clip(-bound, bound)).to(actions.device)).clamp_(-1, 1)
