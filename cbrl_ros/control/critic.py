"""The critic on a robot: it reads ranges and executed actions, and predicts penalties."""

from collections.abc import Mapping, Sequence
from dataclasses import fields

import numpy as np
from numpy.typing import NDArray

from cbrl_ros.arrays import Flags, Floats
from cbrl_ros.control.critic_output import ACTOR_SETTINGS, ActorGains, CriticOutput
from cbrl_ros.control.policy import Policy
from cbrl_ros.control.settings import LearnerSettings
from cbrl_ros.control.tuning import EsnTuning
from cbrl_ros.learning.balance import Balance
from cbrl_ros.learning.exploration_schedule import ExplorationSchedule
from cbrl_ros.learning.q_function import QFunction
from cbrl_ros.learning.readout import Lstd, Rls
from cbrl_ros.learning.reservoir import Reservoir
from cbrl_ros.robot.guard import Executed
from cbrl_ros.robot.profile import Profile
from cbrl_ros.sim.scoring import nearness_penalty
from cbrl_ros.tasks.avoid import AvoidRules

SOLVE_STEPS = 20
POSE_INPUTS = 4
POSE_SCALE = 0.1
ACTION_SCALES = (0.55, 1.0)  # speed, turn
SENSORS_AHEAD, SIDE_WEIGHT, REAR_WEIGHT = 6, 0.4, 0.1
ACTION_SIGNS = np.array([(1.0, 1.0), (1.0, -1.0)])
DIVERGED = 2000.0  # no run of penalties adds up to a tenth of this
BLOCK_SEEDS, BLOCK_WEIGHTS = 64, 1_000_000


def seeds_in_cache(settings: LearnerSettings) -> int:
    """The most seeds that are worth running side by side."""
    return int(np.clip(BLOCK_WEIGHTS // settings.neurons**2, 1, BLOCK_SEEDS))


def array_shapes(settings: LearnerSettings, sensors: int) -> dict[str, tuple[int, ...]]:
    """Those of one seed's `Critic.arrays`."""
    neurons = settings.neurons
    return {
        "recurrent": (neurons, neurons),
        "sensory": (sensors + POSE_INPUTS * settings.use_pose, neurons),
        "motor": (2, neurons),
        "bias": (1, neurons),
        "readout": (neurons + 1,),
        "moments": (neurons + 1, neurons + 1 + (settings.rule == "lstd")),
        "exploration": (),
        "balance": (),
    }


class Critic:
    """One independent critic for each seed. Clear `learning` to freeze them, set it to resume."""

    def __init__(
        self,
        profile: Profile,
        settings: LearnerSettings,
        seeds: Sequence[int],
        tuning: EsnTuning,
        policy: Policy | None = None,
    ) -> None:
        self.profile, self.settings, self._tuning = profile, settings, tuning
        self.learning = True
        self._count = count = len(seeds)
        self._rules = rules = AvoidRules(profile, tuning)
        twins = mirror_order(profile) if settings.mirror and not settings.use_pose else None
        # A stream is the robot as it is, or its mirror image.
        self._sensor_order = np.array([range(profile.sensor_count), *([twins] if twins else [])])
        self._action_signs = ACTION_SIGNS[: len(self._sensor_order)]
        size = settings.neurons + 1
        self._readout = (
            Lstd(count, size, trace_decay=settings.trace_decay, ridge=settings.ridge)
            if settings.rule == "lstd"
            else Rls(count, size, forgetting=1.0, ridge=settings.ridge)
        )
        self._schedule = ExplorationSchedule(
            np.ones(count), settings.exploration_time * profile.control_rate
        )
        self._balance = Balance(np.zeros(count), settings.rebalancing * rules.time_scale)
        if policy:
            arrays = {k: v[None].repeat(count, axis=0) for k, v in policy.arrays.items()}
            # Two robots of one profile cannot be told apart, so each measures its own wheels.
            self.restore(arrays | {"balance": np.zeros(count)})
        else:
            self.reservoir = _draw_reservoir(profile, settings, seeds)
        chosen = (getattr(settings, name) for name in ACTOR_SETTINGS)
        scales = rules.time_scale, rules.turn_share
        self._gains = ActorGains._make([*chosen, *scales, *tuning.model_dump().values()])
        self._keep_as_good()
        self._steps = 0
        self._ranges: Floats = np.full((count, profile.sensor_count), profile.sensor_reach)
        self.interrupt()

    @property
    def balance(self) -> Floats:
        return self._balance.value

    def interrupt(self) -> None:
        """The next step does not follow the last one, as after a pause or a lost message."""
        streams = len(self._sensor_order)
        self._drive: Floats | None = None
        self._features: Floats = np.zeros((self._count, streams, self.settings.neurons + 1))
        self._reward: Floats = np.zeros(self._count)
        self._readout.cut_trace()

    def observe(self, ranges: Floats, pose: Floats, executed: Executed | None) -> CriticOutput:
        """Takes this step's ranges (seeds, sensors) and odometry pose (seeds, 3), with what was
        executed since the last call, or None if that is unknown. An invalid range keeps its
        last value.
        """
        self._ranges = ranges = np.where(np.isnan(ranges), self._ranges, ranges)
        actions: Floats = np.zeros((self._count, 2))
        td_error: Floats = np.zeros(self._count)
        if executed is None or self._drive is None:
            self.interrupt()
        else:
            actions = self._rules.actions(executed.wheels, self.balance)
            td_error = self._complete_step(self._drive, actions, executed)
        self._reward = self._rules.reward(ranges, actions, self.settings)
        self._drive = self.reservoir.drive(self._features[..., :-1], self._inputs(ranges, pose))
        q_function = QFunction(self._drive[:, 0], self.reservoir.motor, self._readout.weights)
        value, _ = q_function.at(actions.clip(-1, 1))
        faulty = ~(np.abs(value) <= DIVERGED)
        if faulty.any():
            self._fall_back(faulty)
            value[faulty] = td_error[faulty] = 0
        return CriticOutput(
            value,
            td_error,
            nearness_penalty(ranges, self.profile),
            self._reward,
            self._schedule.level * self.learning,
            faulty.astype(float),
            self.balance,
            self._gains,
            q_function,
        )

    def arrays(self) -> dict[str, NDArray]:
        """All that it has learned, with a row for each seed."""
        return vars(self.reservoir) | {
            "readout": self._readout.weights,
            "moments": self._readout.moments,
            "exploration": self._schedule.level,
            "balance": self._balance.evidence,
        }

    def restore(self, arrays: Mapping[str, NDArray]) -> None:
        self.reservoir = Reservoir(*(arrays[field.name] for field in fields(Reservoir)))
        self._readout.weights, self._readout.moments = arrays["readout"], arrays["moments"]
        self._schedule.level = arrays["exploration"]
        self._balance.believe(arrays["balance"])
        self._keep_as_good()

    def _inputs(self, ranges: Floats, pose: Floats) -> Floats:
        inputs = 1 - ranges / self.profile.sensor_reach + self._tuning.nearness_offset
        if not self.settings.use_pose:
            return inputs.take(self._sensor_order, axis=1)
        (x, y, yaw), span = pose.T, self._tuning.pose_span * self.profile.sensor_reach
        # Rounding makes a heading that went through a quaternion the same as one that did not.
        place = np.stack([x / span, y / span, np.cos(yaw), np.sin(yaw)], axis=1).round(6)
        return np.hstack([inputs, place])[:, None]

    def _complete_step(self, drive: Floats, actions: Floats, executed: Executed) -> Floats:
        """The last step's action is known only now, which completes the transition into it."""
        settings = self.settings
        following = np.ones_like(self._features)
        following[..., :-1] = self.reservoir.respond(drive, actions[:, None] * self._action_signs)
        following[executed.overridden] = 0
        # Where the guard took over without a stop, what would have followed is unknown.
        features = self._features * (executed.stopped | ~executed.overridden)[:, None, None]
        reward = self._reward - settings.stop_penalty * executed.stopped
        discount = self._rules.discount(settings.discount) * ~executed.overridden
        difference = discount[:, None] * following[:, 0] - features[:, 0]
        td_error = (reward + (self._readout.weights * difference).sum(axis=1)) * features[:, 0, -1]
        if self.learning:
            self._learn(features, reward, discount, following, td_error)
            self._rebalance(features[:, 0, :-1], actions, td_error * ~executed.overridden)
        else:
            self._readout.cut_trace()
        self._features = following
        return td_error

    def _learn(
        self, features: Floats, reward: Floats, discount: Floats, following: Floats, error: Floats
    ) -> None:
        """Steps count, and old ones decay, in proportion to exploration. Calm driving shows
        nothing of what other actions would do, and would crowd out the steps that did.
        """
        level, each = self._schedule.level, np.ones(features.shape[1])
        self._readout.add(
            features, reward[:, None] * each, discount[:, None] * each, following, level[:, None]
        )
        self._schedule.update(error / max(self.settings.stop_penalty, 1))
        self._steps += 1
        if self._steps % SOLVE_STEPS == 0:
            self._keep_as_good()
            memory_steps = self.settings.memory_time * self.profile.control_rate
            self._readout.solve(keep=np.exp(-SOLVE_STEPS * level / memory_steps))

    def _rebalance(self, state: Floats, actions: Floats, error: Floats) -> None:
        """While exploration is high, the errors come from the critic itself and not the wheels."""
        slope = self._readout.weights[:, :-1] * (1 - state**2)
        by_turn = (slope * self.reservoir.motor[:, 1]).sum(axis=1)
        by_balance = by_turn * self._rules.turn_by_balance(actions)
        self._balance.update(error, by_balance, trust=1 - self._schedule.level)

    def _keep_as_good(self) -> None:
        self._good = self._readout.weights.copy(), self._readout.moments.copy()

    def _fall_back(self, seeds: Flags) -> None:
        weights, moments = self._good
        self._readout.discard(seeds)
        self._readout.weights[seeds], self._readout.moments[seeds] = weights[seeds], moments[seeds]
        self._features[seeds] = 0
        if self._drive is not None:
            self._drive[seeds] = 0
        if self.learning:
            # Should those weights fail as well, the next fit starts from the evidence alone.
            weights[seeds] = 0


def _draw_reservoir(profile: Profile, settings: LearnerSettings, seeds: Sequence[int]) -> Reservoir:
    """The robot drives forward, so what lies ahead gets most of the reservoir."""
    facing = np.cos(profile.bearings)
    density = max(1, (facing > -0.1).sum()) / SENSORS_AHEAD
    weights = np.maximum(SIDE_WEIGHT + (1 - SIDE_WEIGHT) * facing, REAR_WEIGHT) / np.sqrt(density)
    scales = [*weights, *[POSE_SCALE] * POSE_INPUTS * settings.use_pose]
    return Reservoir.draw(
        seeds,
        neurons=settings.neurons,
        connectivity=settings.connectivity,
        spectral_radius=settings.spectral_radius,
        input_scales=[settings.range_gain * scale for scale in scales],
        action_scales=[settings.action_gain * scale for scale in ACTION_SCALES],
        bias_scale=settings.bias_gain,
    )


def mirror_order(profile: Profile) -> list[int] | None:
    """For each sensor, the one opposite it across the robot's axis; None if one has no twin."""
    directions = np.exp(1j * profile.bearings)
    mismatch = np.abs(directions[:, None] - directions.conj())
    order = []
    for sensor in range(profile.sensor_count):
        twins = np.flatnonzero(mismatch[sensor] < np.radians(2))
        alike = np.flatnonzero(np.abs(directions - directions[sensor]) < np.radians(2))
        if len(twins) != len(alike):
            return None
        # Of two sensors that point the same way, each is taken as the other's twin.
        order.append(int(twins[::-1][alike.searchsorted(sensor)]))
    return order
