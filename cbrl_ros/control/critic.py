"""The critic on a robot: it reads ranges and executed actions, and foresees penalties."""

from collections.abc import Sequence
from dataclasses import fields

import numpy as np

from cbrl_ros.arrays import Flags, Floats
from cbrl_ros.control.outlook import GAINS, Outlook
from cbrl_ros.control.policy import Policy
from cbrl_ros.control.scaling import NEARNESS_OFFSET, Scaling, mirror_order
from cbrl_ros.control.settings import LearnerSettings
from cbrl_ros.learning.balance import Balance
from cbrl_ros.learning.curiosity import Curiosity
from cbrl_ros.learning.landscape import Landscape
from cbrl_ros.learning.readout import Lstd, Rls
from cbrl_ros.learning.reservoir import Reservoir
from cbrl_ros.robot.guard import Executed
from cbrl_ros.robot.profile import Profile

SOLVE_STEPS = 20
POSE_INPUTS = 4
POSE_SCALE = 0.1
ACTION_SCALES = (0.55, 1.0)  # speed, turn
ACTION_SIGNS = np.array([(1.0, 1.0), (1.0, -1.0)])
DIVERGED = 2000.0  # no run of penalties adds up to a tenth of this
BLOCK_SEEDS, BLOCK_WEIGHTS = 64, 1_000_000


def seeds_in_cache(settings: LearnerSettings) -> int:
    """The most seeds that are worth running side by side."""
    return int(np.clip(BLOCK_WEIGHTS // settings.neurons**2, 1, BLOCK_SEEDS))


class Critic:
    """One independent critic for each seed. Clear `learning` to freeze them, set it to resume."""

    def __init__(
        self,
        profile: Profile,
        settings: LearnerSettings,
        seeds: Sequence[int],
        policy: Policy | None = None,
    ) -> None:
        self.profile = profile
        self.settings = settings = policy.settings_with(settings) if policy else settings
        self.learning = True
        self._count = count = len(seeds)
        self._scaling = Scaling(profile)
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
        level: Floats = np.ones(count)
        balance: Floats = np.zeros(count)
        if policy:
            arrays = {k: np.repeat(v[None], count, axis=0) for k, v in policy.arrays.items()}
            self._readout.weights = arrays.pop("readout")
            self._readout.moments = arrays.pop("moments")
            level, balance = arrays.pop("exploration"), arrays.pop("balance")
            self.reservoir = Reservoir(**arrays)
        else:
            scales = [*self._scaling.attention, *[POSE_SCALE] * POSE_INPUTS * settings.use_pose]
            self.reservoir = Reservoir.draw(
                seeds,
                neurons=settings.neurons,
                connectivity=settings.connectivity,
                spectral_radius=settings.spectral_radius,
                input_scales=[settings.range_gain * scale for scale in scales],
                action_scales=[settings.action_gain * scale for scale in ACTION_SCALES],
                bias_scale=settings.bias_gain,
            )
        self._curiosity = Curiosity(level, settings.exploration_time * profile.control_rate)
        rate = settings.rebalancing * self._scaling.pace
        self._balance = Balance(balance * (rate > 0), rate)
        self._gains = np.tile([getattr(settings, name) for name in GAINS], (count, 1))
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

    def observe(self, ranges: Floats, pose: Floats, executed: Executed | None) -> Outlook:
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
            actions = self._scaling.actions(executed.wheels, self.balance)
            td_error = self._complete_step(self._drive, actions, executed)
        self._reward = self._scaling.reward(ranges, actions, self.settings)
        self._drive = self.reservoir.drive(self._features[..., :-1], self._inputs(ranges, pose))
        landscape = Landscape(self._drive[:, 0], self.reservoir.motor, self._readout.weights)
        value, _ = landscape.at(actions.clip(-1, 1))
        faulty = ~(np.abs(value) <= DIVERGED)
        if faulty.any():
            self._fall_back(faulty)
            value[faulty] = td_error[faulty] = 0
        return Outlook(
            value,
            td_error,
            self._scaling.penalty(ranges),
            self._reward,
            self._curiosity.level * self.learning,
            faulty.astype(float),
            self.balance,
            self._gains,
            landscape,
        )

    def policy(self, index: int = 0) -> Policy:
        """A copy of what one seed has learned."""
        arrays = {f.name: getattr(self.reservoir, f.name) for f in fields(self.reservoir)}
        arrays |= {
            "readout": self._readout.weights,
            "moments": self._readout.moments,
            "exploration": self._curiosity.level,
            "balance": self._balance.evidence,
        }
        copies = {name: np.array(array[index]) for name, array in arrays.items()}
        return Policy.for_robot(self.profile, self.settings, copies)

    def _inputs(self, ranges: Floats, pose: Floats) -> Floats:
        inputs = self._scaling.nearness(ranges) + NEARNESS_OFFSET
        if self.settings.use_pose:
            # Rounding makes a heading that went through a quaternion the same as one that did not.
            return np.hstack([inputs, self._scaling.place(pose).round(6)])[:, None]
        return inputs.take(self._sensor_order, axis=1)

    def _complete_step(self, drive: Floats, actions: Floats, executed: Executed) -> Floats:
        """The last step's action is known only now, which completes the transition into it."""
        settings = self.settings
        following = np.ones_like(self._features)
        following[..., :-1] = self.reservoir.respond(drive, actions[:, None] * self._action_signs)
        following[executed.overridden] = 0
        # Where the guard took over without a stop, what would have followed is unknown.
        features = self._features * (executed.stopped | ~executed.overridden)[:, None, None]
        reward = self._reward - settings.stop_penalty * executed.stopped
        discount = self._scaling.discount(settings.discount) * ~executed.overridden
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
        """Steps count, and old ones fade, in proportion to exploration. Calm driving shows
        nothing of what other actions would do, and would crowd out the steps that did.
        """
        level, each = self._curiosity.level, np.ones(features.shape[1])
        self._readout.add(
            features, reward[:, None] * each, discount[:, None] * each, following, level[:, None]
        )
        self._curiosity.update(error / max(self.settings.stop_penalty, 1))
        self._steps += 1
        if self._steps % SOLVE_STEPS == 0:
            self._keep_as_good()
            memory_steps = self.settings.memory_time * self.profile.control_rate
            self._readout.solve(keep=np.exp(-SOLVE_STEPS * level / memory_steps))

    def _rebalance(self, state: Floats, actions: Floats, error: Floats) -> None:
        """While exploration is high, the errors come from the critic itself and not the wheels."""
        slope = self._readout.weights[:, :-1] * (1 - state**2)
        by_turn = (slope * self.reservoir.motor[:, 1]).sum(axis=1)
        by_balance = by_turn * self._scaling.turn_by_balance(actions)
        self._balance.update(error, by_balance, trust=1 - self._curiosity.level)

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
