"""How a robot's wheels follow its commands, learned from commands and odometry as it drives.

    lag dv/dt = gain u(t - dead time) - v,   where a command u inside the dead band counts as 0

Every pair of dead time and lag on a grid predicts the odometry, and Bayes' rule weighs the pairs.
So does every dead band. Least squares gives each wheel's gain. Old evidence gives way only to new,
so a robot that stands or drives straight forgets nothing.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cbrl_ros.arrays import Flags, Floats
from cbrl_ros.robot.kinematics import wheel_travel
from cbrl_ros.robot.profile import Profile

DEAD_TIMES, LAGS = (
    grid.ravel()
    for grid in np.meshgrid(
        np.r_[0:0.4:0.025, 0.4:1.01:0.05], [0, 0.05, 0.1, 0.15, 0.25], indexing="ij"
    )
)
DELAYS = DEAD_TIMES + LAGS
PRIOR = DELAYS / 0.2  # its negative logarithm: it falls by a factor of e with each 0.2 s
DEAD_BANDS = np.r_[0:0.2:0.0125, 0.2:0.46:0.025]  # of the top speed
WIDE_DEAD_BAND = 0.15  # a narrower one bends the gains little before it is found
GAINS = 0.4, 1.5  # a wheel outside these is broken, and not to be made up for
HISTORY_S = 2.2
SHORTEST_SAMPLE_S, LONGEST_SAMPLE_S, FIT_S = 0.075, 0.75, 0.475
RESOLUTION = 0.01  # of the top speed: no fit counts as better than this
GAIN_MEMORY = 10.0  # samples at top speed
EVIDENCE_KEPT = 100.0  # log likelihood
SURE = 3.0  # log likelihood by which a dead band must beat a narrower one


class Motion(NamedTuple):
    """One robot's model, in seconds and m/s."""

    delay: float  # from a command to the odometry: dead time and lag
    delay_deviation: float
    lag: float
    left_gain: float
    right_gain: float
    dead_band: float


class MotionModel:
    """Call `command` and `measure` as things happen, with times on one clock.

    `delay`, `deviation` and `lag` are (robots,), `gains` (robots, 2) and `dead_band` (robots, 1).
    """

    def __init__(self, profile: Profile, count: int = 1) -> None:
        self._profile, self._top = profile, profile.max_wheel_speed
        self._times: Floats = np.zeros(0)
        self._commands: Floats = np.zeros((count, 2, 0))
        self._sample_times: list[float] = []
        self._poses: list[Floats] = []
        self._timing: Floats = np.zeros((count, len(DELAYS)))  # log likelihoods
        self._bands: Floats = np.zeros((count, len(DEAD_BANDS)))
        self._weight: Floats = np.zeros((count, 2))  # of the evidence for the gains
        self.gains: Floats = np.ones((count, 2))
        self._unweighed: tuple[Floats, ...] = ()  # a fit takes two calls, so that neither is long
        self._known = np.zeros(count, bool)  # whose speeds in it are
        self.forget(np.ones(count, bool))

    def forget(self, robots: Flags) -> None:
        """These are other robots from now on."""
        self._timing[robots] = self._bands[robots] = self._commands[robots] = 0
        self.gains[robots], self._weight[robots] = 1.0, RESOLUTION
        self._known[robots] = False
        for pose in self._poses:
            pose[robots] = np.nan
        self._conclude()

    def of(self, robot: int = 0) -> Motion:
        times = self.delay[robot], self.deviation[robot], self.lag[robot]
        return Motion(*map(float, (*times, *self.gains[robot], self.dead_band[robot, 0])))

    def command(self, time: float, commands: Floats) -> None:
        """Wheel speeds (robots, 2) that are sent at `time`, and hold until the next."""
        first = max(int(self._times.searchsorted(time - HISTORY_S)) - 1, 0)
        kept = slice(first, self._times.searchsorted(time))
        self._times = np.concatenate([self._times[kept], [time]])
        self._commands = np.concatenate([self._commands[..., kept], commands[..., None]], axis=2)

    def measure(self, time: float, pose: Floats) -> None:
        """The odometry (robots, 3) at `time`. NaN is a pose that must not be learned from."""
        if self._unweighed:
            self._weigh(*self._unweighed)
        times, self._unweighed = self._sample_times, ()
        if times and not 0 <= time - times[-1] <= LONGEST_SAMPLE_S:
            times.clear()
            self._poses.clear()
        if times and time - times[-1] < SHORTEST_SAMPLE_S:
            return
        times.append(time)
        self._poses.append(pose.copy())
        if time - times[0] >= FIT_S:
            self._predict(np.array(times), np.array(self._poses))
            del times[:-1], self._poses[:-1]

    def commands_for(self, wheels: Floats) -> Floats:
        """Commands that keep the curve of `wheels`: the stronger wheel is held back, and a command
        inside the dead band goes to its nearer edge.
        """
        commands = wheels * self._held_back
        size = np.abs(commands)
        edge = np.sign(commands) * self.dead_band * (2 * size > self.dead_band)
        return np.where(size < self.dead_band, edge, commands)

    def wheels_for(self, commands: Floats) -> Floats:
        """The speeds that `commands` lead to."""
        return commands * self.gains * (np.abs(commands) >= self.dead_band)

    def travel(self, start: Floats, end: Floats) -> Floats:
        """Of each wheel (robots, spans, 2), by the commands sent between times (robots, spans)."""
        edges = np.concatenate([self._times, [np.inf]])
        edges = np.minimum(np.maximum(edges, start[..., None]), end[..., None])
        held = edges[..., 1:] - edges[..., :-1]
        return held @ self._commands.transpose(0, 2, 1) * self.gains[:, None]

    def _predict(self, times: Floats, poses: Floats) -> None:
        """Speeds are (robots, wheels, samples), as shares of the top speed."""
        spans = times[1:] - times[:-1]
        travel = wheel_travel(poses[:-1], poses[1:], self._profile, spans.max()).transpose(1, 2, 0)
        # Rounding makes a pose that went through a quaternion the same as one that did not.
        speeds = (travel / (spans * self._top)).round(6)
        self._known = known = np.asarray(np.isfinite(speeds).all(axis=(1, 2)))
        speeds = np.ascontiguousarray(np.where(known[:, None, None], speeds, 0.0))
        if not self._times.size:
            return
        ages = np.rint(1e4 * (times[:, None] - self._times)).astype(np.int32)
        responses = _responses(ages.tobytes(), len(times))
        commands = self._commands / self._top
        effective = commands * (np.abs(self._commands) >= self.dead_band[..., None])
        predicted = effective @ responses.reshape(len(responses), -1)
        self._unweighed = speeds, commands, responses, predicted.reshape(*speeds.shape, -1)

    def _weigh(
        self, speeds: Floats, commands: Floats, responses: Floats, predicted: Floats
    ) -> None:
        known = self._known
        moving = (np.abs(speeds) > RESOLUTION).any(axis=1, keepdims=True) & known[:, None, None]
        # Wheels that stand may be wedged or switched off, which says nothing of their timing.
        self._weigh_timing(speeds, predicted, np.asarray(moving.any(axis=2)))
        best = (self._timing - PRIOR).argmax(axis=1)
        self._weigh_dead_bands(speeds, commands, responses.transpose(2, 0, 1)[best], known)
        predicted = predicted[np.arange(len(best)), ..., best]
        # A wheel that stands all the while is in a dead band, or wedged; it is not weak.
        stands = np.abs(speeds).max(axis=2) <= RESOLUTION
        stands &= np.abs(predicted).min(axis=2) > WIDE_DEAD_BAND
        self._fit_gains(speeds, predicted * (moving & ~stands[..., None]))
        self._conclude()

    def _weigh_timing(self, speeds: Floats, predicted: Floats, usable: Flags) -> None:
        """Each pair may bend the gains a little, so that a change in them is not taken for lag."""
        gains = self.gains[..., None]
        products = (speeds[:, :, None] @ predicted)[:, :, 0] + gains
        squares = np.einsum("rwsh,rwsh->rwh", predicted, predicted) + 1
        errors = (speeds**2).sum(axis=2, keepdims=True) + gains**2 - products**2 / squares
        evidence = usable * _log_likelihood(errors[:, 0] + errors[:, 1], speeds[0].size)
        kept = np.exp(evidence.mean(axis=1, keepdims=True) / EVIDENCE_KEPT)
        self._timing = kept * self._timing + evidence

    def _weigh_dead_bands(
        self, speeds: Floats, commands: Floats, response: Floats, usable: Flags
    ) -> None:
        effective = commands[:, :, None] * (np.abs(commands[:, :, None]) >= DEAD_BANDS[:, None])
        misses = effective @ response[:, None] * self.gains[..., None, None] - speeds[:, :, None]
        errors = np.einsum("rwbs,rwbs->rb", misses, misses)
        # Once commands keep out of a dead band nothing tests it, so this evidence does fade.
        self._bands *= 1 - 1 / EVIDENCE_KEPT
        self._bands += usable[:, None] * _log_likelihood(errors, speeds[0].size)

    def _fit_gains(self, speeds: Floats, predicted: Floats) -> None:
        squares = (predicted**2).sum(axis=2)
        self._weight = self._weight * np.exp(-squares / GAIN_MEMORY) + squares
        change = ((predicted * speeds).sum(axis=2) - self.gains * squares) / self._weight
        self.gains = (self.gains + change).clip(*GAINS)

    def _conclude(self) -> None:
        logs = self._timing - PRIOR
        weights = np.exp(logs - logs.max(axis=1, keepdims=True))
        weights /= weights.sum(axis=1, keepdims=True)
        self.delay: Floats = (weights * DELAYS).sum(axis=1)
        self.lag: Floats = (weights * LAGS).sum(axis=1)
        self.deviation: Floats = np.sqrt((weights * (DELAYS - self.delay[:, None]) ** 2).sum(1))
        likely = self._bands > self._bands.max(axis=1, keepdims=True) - SURE
        self.dead_band: Floats = self._top * DEAD_BANDS[likely.argmax(axis=1), None]
        self._held_back = np.minimum(self.gains.min(axis=1, keepdims=True), 1) / self.gains


def _log_likelihood(errors: Floats, samples: int) -> Floats:
    """Of sums of squared errors, with noise of unknown size; the best in each row gets 0."""
    errors = errors + samples * RESOLUTION**2
    logs: Floats = -samples / 2 * np.log(errors / errors.min(axis=1, keepdims=True))
    return logs


@lru_cache(maxsize=4)
def _responses(ages: bytes, poses: int) -> Floats:
    """(commands, samples, pairs): each command's share in the mean speed between two poses.

    `ages` are those of each command at each pose, in 0.1 ms. Steady rates repeat them.
    """
    age = np.frombuffer(ages, np.int32).reshape(poses, -1).T[..., None] / 1e4
    acting = np.maximum(age - DEAD_TIMES, 0)
    travel = acting + LAGS * np.expm1(-acting / np.maximum(LAGS, 1e-9))
    since_then = np.diff(travel, axis=1) / np.diff(age, axis=1)
    responses: Floats = -np.diff(since_then, axis=0, append=0.0)
    return responses
