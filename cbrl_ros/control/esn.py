"""The ESN actor-critic as an agent."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from typing_extensions import Self

from cbrl_ros.arrays import Floats, grouped, pairs, parts_of
from cbrl_ros.control.actor import Actor
from cbrl_ros.control.agent import Agent
from cbrl_ros.control.braitenberg import Braitenberg
from cbrl_ros.control.critic import Critic, array_shapes, seeds_in_cache
from cbrl_ros.control.policy import Policy
from cbrl_ros.control.predictor import predictor_shapes
from cbrl_ros.control.resting_action import RestGains, critic_weight, resting_action
from cbrl_ros.control.settings import STRUCTURE, LearnerSettings
from cbrl_ros.control.tuning import EsnTuning
from cbrl_ros.errors import UserError
from cbrl_ros.robot.guard import Executed
from cbrl_ros.tasks.avoid import Avoid
from cbrl_ros.tasks.episodes import RobotState
from cbrl_ros.tasks.reach import Reach
from cbrl_ros.tasks.simulated_robots import SimulatedRobots
from cbrl_ros.tasks.task import Task


class EsnActorCritic(Agent):
    """J = w·x,  x ← tanh(x W + s Wₛ + a Wₐ + b),  a ← a + η ∂J/∂a + chaos

    An echo state network x predicts the penalties J that follow ranges s and an action a. Only the
    readout w is learned. It learns the task 'avoid', and its settings are those of `cbrl train`.
    In 'reach' the same policy serves: the route's next point is then the actor's resting action.
    """

    kind, settings_type, structure = "esn", LearnerSettings, STRUCTURE
    rest_gains = RestGains()
    _follows: bool  # whether this step follows from the last

    @property
    def tuning(self) -> EsnTuning:
        return EsnTuning.checked(self.origin.tuning if self.origin else {})

    @cached_property
    def critic(self) -> Critic:
        self.set_up()
        return Critic(self.task.profile, self.settings, self.seeds, self.tuning, self.origin)

    @cached_property
    def actor(self) -> Any:
        self.set_up()
        return Actor(self.task.profile, self.settings, self.seeds, self.tuning)

    def attach(self, task: Task) -> Self:
        if isinstance(task, Reach):
            task = task.adapted(self.profile, {})
            super().attach(Avoid(robot=task.profile)).task = task
        elif type(super().attach(task).task) is not Avoid:
            raise UserError(f"The ESN actor-critic learns 'avoid' only; use TD3 for '{task.name}'.")
        return self

    def setup(self) -> None:
        self._overridden = np.zeros(len(self.seeds), bool)
        self.interrupt()

    def step(self, environment: SimulatedRobots) -> Floats:
        if self.task.has_goals:
            action = self.act_in(environment.state)
            environment.step(action)
            return action
        state, self.critic.learning = environment.state, self.learning
        output = self.critic.observe(state.ranges, state.pose, environment.executed)
        wanted = self.actor.act(output, state.ranges)
        environment.drive(wanted)
        environment.signals = output.penalty, output.reward, output.value, output.exploration
        return wanted

    def act(self, observation: Floats) -> Floats:
        """As `step`, from what an observation tells: it has no pose."""
        if self.settings.use_pose:
            raise UserError("An observation holds no pose, and this policy was made with use_pose.")
        if self.task.has_goals:
            return self.act_in(self.task.state_of(observation))
        task, before, self._overridden = self.task, self._overridden, observation[:, -1] > 0.5
        ranges = (1 - observation[:, :-3]) * task.profile.sensor_reach
        stopped = self._overridden & ~before
        executed = Executed(task.wheels(observation[:, -3:-1]), stopped, self._overridden)
        self.critic.learning = self.learning
        output = self.critic.observe(ranges, np.zeros((len(ranges), 3)), executed)
        action: Floats = task.action_of(self.actor.act(output, ranges)).clip(-1, 1)
        return action

    def act_in(self, state: RobotState) -> Floats:
        if not self.task.has_goals:
            return super().act_in(state)
        task, tuned, self.critic.learning = self.task, self.rest_gains, self.learning
        executed = Executed(state.wheels, state.stopped, state.overridden, state.delay)
        output = self.critic.observe(state.ranges, state.pose, executed if self._follows else None)
        self._follows, gains, weight = True, output.gains, critic_weight(task, state, tuned)
        gains = gains._replace(
            stall_steps=np.inf,  # the route leads out of corners
            speed_gain=gains.speed_gain * tuned.speed_weight * weight,
            turn_gain=gains.turn_gain * tuned.turn_weight * weight,
        )
        rest = resting_action(task, state, tuned)
        own_rest = rest * [1, task.turn_share / gains.turn_share]
        action = task.action_of(
            self.actor.act(replace(output, gains=gains), state.ranges, own_rest)
        )
        least = tuned.least_speed * (1 + rest[:, 0]) * (output.faulty == 0) - 1
        return pairs(action[:, 0].clip(least, rest[:, 0]), action[:, 1]).clip(-1, 1)

    def interrupt(self) -> None:
        self._follows = False

    def frozen(self, seeds: Sequence[int]) -> Self:
        copies = self.for_seeds(seeds)
        copies.set_up()
        return copies

    def policies(self) -> list[Policy]:
        self.set_up()
        arrays, tuning = self.state().items(), self.tuning
        rows = ({k: np.array(v[row]) for k, v in arrays} for row in range(len(self.seeds)))
        return [self._policy(row, tuning) for row in rows]

    def state(self) -> dict[str, NDArray]:
        return self.critic.arrays()

    def restore(self, state: Mapping[str, NDArray]) -> None:
        self.critic.restore(state)

    def largest_block(self, steps: int) -> int:
        return 1 if self.task and self.task.has_goals else seeds_in_cache(self.settings)

    def _policy(self, arrays: Mapping[str, NDArray], tuning: Any = None) -> Policy:
        """Wherever it has learned, it has learned to avoid."""
        task = Avoid(robot=self.profile).description()
        return replace(super()._policy(arrays, tuning), task=task)

    def _assume_task(self) -> None:
        self.attach(Avoid())

    def _stored_settings(self, policy: Policy) -> Any:
        settings = LearnerSettings.checked(policy.settings)
        tuning, sensors = EsnTuning.checked(policy.tuning), len(policy.robot["sensor_bearings"])
        shapes = array_shapes(settings, sensors)
        if parts_of(policy.arrays, "predictor"):
            shapes |= grouped(predictor=predictor_shapes(tuning, sensors))
        for name, shape in shapes.items():
            if policy.arrays[name].shape != shape:
                raise UserError(f"its array '{name}' is damaged.")
        return settings


class BraitenbergAgent(EsnActorCritic):
    """The hand-written baseline drives. The critic only watches, and may learn from that."""

    def attach(self, task: Task) -> Self:
        if isinstance(task, Reach):
            raise UserError("'braitenberg' knows no goals; the baseline for those is 'follower'.")
        return super().attach(task)

    def _policy(self, arrays: Mapping[str, NDArray], tuning: Any = None) -> Policy:
        return replace(super()._policy(arrays, tuning), kind=EsnActorCritic.kind)

    @cached_property
    def actor(self) -> Braitenberg:
        return Braitenberg(self.task.profile)
