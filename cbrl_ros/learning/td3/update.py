"""TD3's update, for every agent of a population at once."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor

from cbrl_ros.learning.td3.draws import Draws, Purpose
from cbrl_ros.learning.td3.kernels import Kernel, copy, elementwise, run, store_in_slot
from cbrl_ros.learning.td3.networks import Network, Perceptron
from cbrl_ros.learning.td3.parameters import Parameters
from cbrl_ros.learning.td3.replay import Replay, Transitions
from cbrl_ros.learning.td3.settings import Td3Settings


class Update:
    """At each step the twin critics descend the mean of (Q(s, a) - y)², where

        y = r + γ min(Q₁′, Q₂′)(s′, μ′(s′)).

    At every `policy_delay`-th, the actor μ climbs the mean of Q₁(s, μ(s)), and the target
    networks (′) follow. A critic reads the action, then the last `critic_features` features.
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
        newest_target, self._find_newest_target = self._target_kernels(replay.newest)
        self._store_newest_target = store_in_slot(self.targets, 3, newest_target)
        self._find_critic_gradient = self._critic_kernels(replay.batch)
        self._find_actor_gradient = self._actor_kernels(replay.batch)

    def __call__(self) -> None:
        settings, replay = self._settings, self._replay
        updates = replay.added - settings.batch_size
        if updates < 0:
            return
        replay.sample()
        phase = updates % settings.policy_delay
        if phase and replay.batch_is_buffer and not self._noise:
            # The target networks have not moved, so only the new transition lacks its y.
            run(self._find_newest_target)
            self._store_newest_target(replay.newest_slot)
        else:
            run(self._find_targets)
        run(self._find_critic_gradient)
        self.critics.descend()
        if phase == settings.policy_delay - 1:
            run(self._find_actor_gradient)
            self.actor.descend()
            self.actor.move_target(settings.tau)
            self.critics.move_target(settings.tau)

    def _target_kernels(self, batch: Transitions) -> tuple[Tensor, list[Kernel]]:
        actor = self.actor_network.bind(self.actor.target, batch.next_features)
        inputs, join = self._critic_inputs(actor.outputs, batch.next_features)
        critics = self.critic_network.bind(self.critics.target, inputs)
        targets = batch.reward.new_zeros(batch.reward.shape)
        return targets, [
            *actor.forward,
            *([partial(self._smooth, actor.outputs)] if self._noise else []),
            *join,
            *critics.forward,
            elementwise("minimum", *critics.outputs.split(1, dim=1), out=targets),
            elementwise("multiply", targets, batch.discount, out=targets),
            elementwise("add", targets, batch.reward, out=targets),
        ]

    def _critic_kernels(self, batch: Transitions) -> list[Kernel]:
        inputs, join = self._critic_inputs(batch.action, batch.features)
        critics = self.critic_network.bind(self.critics.weights, inputs, self.critics.gradient)
        share = inputs.new_tensor(2 / self._settings.batch_size)
        return [
            *join,
            *critics.forward,
            elementwise("subtract", critics.outputs, self.targets, out=critics.slopes),
            elementwise("multiply", critics.slopes, share, out=critics.slopes),
            *critics.backward,
        ]

    def _actor_kernels(self, batch: Transitions) -> list[Kernel]:
        actor = self.actor_network.bind(self.actor.weights, batch.features, self.actor.gradient)
        inputs, join = self._critic_inputs(actor.outputs, batch.features)
        first_critic = replace(self.critic_network, copies=1).bind(
            self.critics.weights, inputs, input_slopes=(slice(self._action_size), actor.slopes)
        )
        first_critic.slopes.fill_(-1 / self._settings.batch_size)
        return [
            *actor.forward,
            *join,
            *first_critic.forward[:-1],  # its slope does not depend on its value
            *first_critic.backward,
            *actor.backward,
        ]

    def _critic_inputs(self, action: Tensor, features: Tensor) -> tuple[Tensor, list[Kernel]]:
        parts = [action, features[:, :, -self._seen :]]
        inputs = torch.cat(parts, dim=2).contiguous()
        places = inputs.split([self._action_size, self._seen], dim=2)
        return inputs, list(map(copy, parts, places))

    def _smooth(self, actions: Tensor) -> None:
        assert self._noise
        bound = self._settings.target_noise_clip
        noise = self._settings.target_noise * self._noise.at(self._replay.added)
        actions.add_(torch.from_numpy(noise.clip(-bound, bound)).to(actions.device)).clamp_(-1, 1)
