"""The critic on a robot: it reads ranges and executed actions, and predicts penalties."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from cbrl_ros.arrays import Flags, Floats, grouped, parts_of
from cbrl_ros.control.critic_output import ACTOR_SETTINGS, ACTOR_TUNING, ActorGains, CriticOutput
from cbrl_ros.control.mirror import ACTION_SIGNS, mirror_matrix
from cbrl_ros.control.policy import Policy
from cbrl_ros.control.predictor import Predictor
from cbrl_ros.control.settings import LearnerSettings
from cbrl_ros.control.tuning import EsnTuning
from cbrl_ros.learning.exploration_schedule import ExplorationSchedule
from cbrl_ros.learning.q_function import QFunction
from cbrl_ros.learning.readout import SOLVE_STEPS, Lstd, Rls
from cbrl_ros.learning.reservoir import EchoStateNetwork
from cbrl_ros.robot.guard import Executed
from cbrl_ros.robot.profile import Profile
from cbrl_ros.sim.scoring import nearness_penalty
from cbrl_ros.tasks.avoid import AvoidRules

POSE_INPUTS = 4
POSE_SCALE = 0.1
# A bag names its reservoir by seed and settings, so a replay needs these as they are.
ACTION_SCALES = (0.55, 1.0)  # speed, turn
SIDE_WEIGHT, REAR_WEIGHT = 0.4, 0.1
SENSORS_AHEAD = 6  # the khepera's, for which range_gain means what it says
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
        mirror = mirror_matrix(profile) if settings.mirror and not settings.use_pose else None
        # A stream is the robot as it is, or its mirror image.
        self._mirrors = np.array(
            [np.eye(profile.sensor_count), *([] if mirror is None else [mirror])]
        )
        self._action_signs = ACTION_SIGNS[: len(self._mirrors)]
        size = settings.neurons + 1
        self._readout = (
            Lstd(count, size, trace_decay=settings.trace_decay, ridge=settings.ridge)
            if settings.rule == "lstd"
            else Rls(count, size, forgetting=1.0, ridge=settings.ridge)
        )
        self._schedule = ExplorationSchedule(
            np.ones(count), settings.exploration_time * profile.control_rate
        )
        self.predictor = Predictor(profile, settings, seeds, tuning, self._mirrors)
        # A policy that has no predictor yet learns one, even while it is frozen.
        self._lacks_predictor = policy is not None
        if policy:
            self.restore({k: v[None].repeat(count, axis=0) for k, v in policy.arrays.items()})
        else:
            self.reservoir = _draw_reservoir(profile, settings, seeds)
        chosen = (getattr(settings, name) for name in ACTOR_SETTINGS)
        scales = rules.time_scale, rules.turn_share
        self.gains = ActorGains._make(
            [*chosen, *scales, *(getattr(tuning, name) for name in ACTOR_TUNING)]
        )
        self._keep_as_good()
        self._steps = 0
        self._ranges: Floats = np.full((count, profile.sensor_count), profile.sensor_reach)
        self.interrupt()

    def interrupt(self) -> None:
        """The next step does not follow the last one, as after a pause or a lost message."""
        streams = len(self._mirrors)
        self._drive: Floats | None = None
        self._features: Floats = np.zeros((self._count, streams, self.settings.neurons + 1))
        self._reward: Floats = np.zeros(self._count)
        self._readout.cut_trace()
        self.predictor.interrupt()

    def observe(self, ranges: Floats, pose: Floats, executed: Executed | None) -> CriticOutput:
        """Takes this step's ranges (seeds, sensors) and odometry pose (seeds, 3), with what was
        executed since the last call, or None if that is unknown. An invalid range keeps its
        last value.
        """
        self._ranges = ranges = np.where(np.isnan(ranges), self._ranges, ranges)
        if executed and self._drive is not None:
            self.predictor.follow(executed.wheels, executed.delay)
        else:
            self.interrupt()
        if self.settings.predictor:
            ranges = self.predictor.step(ranges, self.learning or self._lacks_predictor)
        actions: Floats = np.zeros((self._count, 2))
        td_error: Floats = np.zeros(self._count)
        if executed and self._drive is not None:
            actions = self._rules.actions(executed.wheels)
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
            nearness_penalty(self._ranges, self.profile),
            self._reward,
            self._schedule.level * self.learning,
            faulty.astype(float),
            self.gains,
            q_function,
        )

    def arrays(self) -> dict[str, NDArray]:
        """All that it has learned, with a row for each seed."""
        return (
            vars(self.reservoir)
            | grouped(predictor=self.predictor.arrays())
            | {
                "readout": self._readout.weights,
                "moments": self._readout.moments,
                "exploration": self._schedule.level,
            }
        )

    def restore(self, arrays: Mapping[str, NDArray]) -> None:
        self.reservoir = EchoStateNetwork.of(arrays)
        self._readout.weights, self._readout.moments = arrays["readout"], arrays["moments"]
        self._schedule.level = arrays["exploration"]
        if predictor := parts_of(arrays, "predictor"):
            self.predictor.restore(predictor)
            self._lacks_predictor = False
        self._keep_as_good()

    def _inputs(self, ranges: Floats, pose: Floats) -> Floats:
        inputs = 1 - ranges / self.profile.sensor_reach + self._tuning.nearness_offset
        if not self.settings.use_pose:
            return (inputs[:, None, None] @ self._mirrors)[:, :, 0]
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
        self._schedule.update(error / np.maximum(self.settings.stop_penalty, 1))
        self._steps += 1
        if self._steps % SOLVE_STEPS == 0:
            self._keep_as_good()
            memory_steps = self.settings.memory_time * self.profile.control_rate
            self._readout.solve(keep=np.exp(-SOLVE_STEPS * level / memory_steps))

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


def _draw_reservoir(
    profile: Profile, settings: LearnerSettings, seeds: Sequence[int]
) -> EchoStateNetwork:
    """The robot drives forward, so what lies ahead gets most of the reservoir."""
    facing = np.cos(profile.bearings)
    density = max(1, (facing > -0.1).sum()) / SENSORS_AHEAD
    weights = np.maximum(SIDE_WEIGHT + (1 - SIDE_WEIGHT) * facing, REAR_WEIGHT) / np.sqrt(density)
    scales = [*weights, *[POSE_SCALE] * POSE_INPUTS * settings.use_pose]
    return EchoStateNetwork.draw(
        seeds,
        neurons=settings.neurons,
        connectivity=settings.connectivity,
        spectral_radius=settings.spectral_radius,
        input_scales=[settings.range_gain * scale for scale in scales],
        action_scales=[settings.action_gain * scale for scale in ACTION_SCALES],
        bias_scale=settings.bias_gain,
    )
