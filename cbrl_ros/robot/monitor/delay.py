"""How long a command takes to show in the odometry."""

import numpy as np

from cbrl_ros.robot.monitor.history import SAMPLE_S, History, samples_in

DELAYS = samples_in(0.7) + 1
FORGETTING = 0.995  # for each sample in which the commands changed
FEWEST_SAMPLES = 3
FIRST_GUESS_S = 0.4


class DelayEstimator:
    """For each delay d, least squares fits measured(t) = gain · commanded(t - d); the best wins."""

    def __init__(self) -> None:
        self._products, self._squares = np.zeros((2, DELAYS))
        self._moving_samples = 0
        self.seconds = FIRST_GUESS_S

    def update(self, history: History) -> None:
        """Call it with each new sample of the history's first robot."""
        measured, commanded = history.measured[0, 0], np.nan_to_num(history.commanded[:DELAYS, 0])
        if np.isnan(measured).any() or np.allclose(commanded, commanded[0]):
            return
        self._products = FORGETTING * self._products + commanded @ measured
        self._squares = FORGETTING * self._squares + (commanded**2).sum(axis=1)
        self._moving_samples += bool(np.abs(measured).sum() > np.abs(commanded).max() / 2)
        if self._moving_samples >= FEWEST_SAMPLES:
            fits = self._products / np.sqrt(self._squares + 1e-12)
            self.seconds = SAMPLE_S * int(fits.argmax())
