"""The critic on a robot: it reads ranges and executed actions, and foresees penalties."""

from collections.abc import Sequence
from dataclasses import fields

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.control.outlook import Outlook
from cbrl_ros.control.policy import Policy
from cbrl_ros.control.scaling import Scaling, mirror_order
from cbrl_ros.control.settings import LearnerSettings
from cbrl_ros.learning.landscape import Landscape
from cbrl_ros.learning.readout import Lstd, Rls
from cbrl_ros.learning.reservoir import Reservoir
from cbrl_ros.robot.guard import Executed
from cbrl_ros.robot.profile import Profile

SOLVE_STEPS = 20
POSE_INPUTS = 4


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
        self._mirror = mirror_order(profile) if settings.mirror and not settings.use_pose else None
        size = settings.neurons + 1
        self._readout = (
            Lstd(count, size, trace_decay=settings.trace_decay, ridge=settings.ridge)
            if settings.rule == "lstd"
            else Rls(count, size, forgetting=1.0, ridge=settings.ridge)
        )
        if policy:
            arrays = {k: np.repeat(v[None], count, axis=0) for k, v in policy.arrays.items()}
            self._readout.weights = arrays.pop("readout")
            self._readout.moments = arrays.pop("moments")
            self._reservoir = Reservoir(**arrays)
        else:
            inputs = profile.sensor_count + POSE_INPUTS * settings.use_pose
            self._reservoir = Reservoir.draw(
                seeds,
                neurons=settings.neurons,
                connectivity=settings.connectivity,
                spectral_radius=settings.spectral_radius,
                input_scales=[settings.range_gain] * inputs,
                action_scales=[settings.action_gain] * 2,
                bias_scale=settings.bias_gain,
            )
        gains = [settings.cruise, settings.speed_gain, settings.turn_gain]
        self._gains = np.tile(gains, (count, 1))
        self._steps = 0
        self._ranges: Floats = np.full((count, profile.sensor_count), profile.sensor_reach)
        self.interrupt()

    def interrupt(self) -> None:
        """The next step does not follow the last one, as after a pause or a lost message."""
        streams = 2 if self._mirror else 1
        self._drive: Floats | None = None
        self._features: Floats = np.zeros((self._count, streams, self.settings.neurons + 1))
        self._penalty: Floats = np.zeros(self._count)
        self._readout.cut_trace()

    def observe(self, ranges: Floats, pose: Floats, executed: Executed | None) -> Outlook:
        """Takes this step's ranges (seeds, sensors) and odometry pose (seeds, 3), with what was
        executed since the last call, or None if that is unknown. An invalid range keeps its
        last value.
        """
        self._ranges = ranges = np.where(np.isnan(ranges), self._ranges, ranges)
        actions, td_error = np.zeros((self._count, 2)), np.zeros(self._count)
        if executed is None or self._drive is None:
            self.interrupt()
        else:
            actions = self._scaling.actions(executed.wheels)
            td_error = self._complete_step(self._drive, actions, executed)
        self._penalty = self._scaling.penalty(ranges)
        self._drive = self._reservoir.drive(self._features[..., :-1], self._inputs(ranges, pose))
        landscape = Landscape(self._drive[:, 0], self._reservoir.motor, self._readout.weights)
        value, _ = landscape.at(np.clip(actions, -1, 1))
        exploration = np.full(self._count, float(self.learning))
        faulty = np.zeros(self._count)
        penalty = self._penalty
        return Outlook(
            value, td_error, penalty, penalty, exploration, faulty, self._gains, landscape
        )

    def policy(self, index: int = 0) -> Policy:
        """A copy of what one seed has learned."""
        arrays = {f.name: getattr(self._reservoir, f.name) for f in fields(self._reservoir)}
        arrays |= {"readout": self._readout.weights, "moments": self._readout.moments}
        copies = {name: array[index].copy() for name, array in arrays.items()}
        return Policy.for_robot(self.profile, self.settings, copies)

    def _inputs(self, ranges: Floats, pose: Floats) -> Floats:
        inputs = self._scaling.nearness(ranges)
        if self._mirror:
            return np.stack([inputs, inputs[:, self._mirror]], axis=1)
        if self.settings.use_pose:
            # Rounding makes a heading that went through a quaternion the same as one that did not.
            inputs = np.hstack([inputs, self._scaling.place(pose).round(6)])
        return inputs[:, None]

    def _complete_step(self, drive: Floats, actions: Floats, executed: Executed) -> Floats:
        """The last step's action is known only now, which completes the transition into it."""
        settings = self.settings
        streams = np.stack([actions, actions * [1, -1]], 1) if self._mirror else actions[:, None]
        following = np.ones_like(self._features)
        following[..., :-1] = self._reservoir.respond(drive, streams)
        following[executed.overridden] = 0
        # Where the guard took over without a stop, what would have followed is unknown.
        features = self._features * (executed.stopped | ~executed.overridden)[:, None, None]
        reward = self._penalty - settings.stop_penalty * executed.stopped
        discount = settings.discount * ~executed.overridden
        difference = discount[:, None] * following[:, 0] - features[:, 0]
        td_error = (reward + (self._readout.weights * difference).sum(axis=1)) * features[:, 0, -1]
        if self.learning:
            each = np.ones(features.shape[1])
            self._readout.add(features, reward[:, None] * each, discount[:, None] * each, following)
            self._steps += 1
            if self._steps % SOLVE_STEPS == 0:
                self._readout.solve()
        else:
            self._readout.cut_trace()
        self._features = following
        return td_error
