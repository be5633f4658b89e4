"""An agent of your own: a linear controller that moves toward the noise that earned more.

cbrl train corridor --agent examples/hill_climber.py:HillClimber
"""

import numpy as np

import cbrl_ros


class ClimberSettings(cbrl_ros.Settings):
    spread: float = 0.3
    rate: float = 0.015
    trace_decay: float = 0.7


class HillClimber(cbrl_ros.Agent):
    settings_type = ClimberSettings

    def setup(self):
        shape = (len(self.seeds), self.task.action_size, self.task.observation_size + 1)
        self.arrays["weights"] = np.zeros(shape)
        self.arrays["usual_reward"] = np.zeros(len(self.seeds))
        self.randoms = [np.random.default_rng(seed) for seed in self.seeds]
        self.trace = np.zeros(shape)

    def act(self, observation):
        inputs = np.pad(observation, [(0, 0), (0, 1)], constant_values=1)[:, None]
        drive = (self.arrays["weights"] * inputs).sum(axis=2)
        if self.learning:
            noise = np.array([random.normal(size=drive.shape[1]) for random in self.randoms])
            self.trace = self.settings.trace_decay * self.trace + noise[..., None] * inputs
            drive += self.settings.spread * noise
        return np.tanh(drive)

    def update(self, action, outcome):
        surprise = outcome.reward - self.arrays["usual_reward"]
        self.arrays["usual_reward"] += 0.1 * surprise
        self.arrays["weights"] += self.settings.rate * surprise[:, None, None] * self.trace
