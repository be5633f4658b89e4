"""An agent of your own: a linear controller that keeps a random change if it earns more.

cbrl train corridor --agent examples/hill_climber.py:HillClimber
"""

import numpy as np

import cbrl_ros


class ClimberSettings(cbrl_ros.Settings):
    trial_steps: int = 50
    spread: float = 0.3


class HillClimber(cbrl_ros.Agent):
    settings_type = ClimberSettings

    def setup(self):
        shape = (len(self.seeds), self.task.action_size, self.task.observation_size + 1)
        self.arrays["weights"] = np.zeros(shape)
        self.arrays["best"] = np.full(len(self.seeds), -100.0)
        self.randoms = [np.random.default_rng(seed) for seed in self.seeds]
        self.change, self.earned, self.steps = np.zeros(shape), 0.0, 0

    def act(self, observation):
        weights = self.arrays["weights"] + self.learning * self.change
        return np.tanh((weights[..., :-1] @ observation[..., None])[..., 0] + weights[..., -1])

    def update(self, action, outcome):
        self.earned, self.steps = self.earned + outcome.reward, self.steps + 1
        if self.steps == self.settings.trial_steps:
            weights, best = self.arrays["weights"], self.arrays["best"]
            better = self.earned > best
            weights[better] += self.change[better]
            # One lucky trial must not stand for ever.
            best[:] = np.where(better, self.earned, 0.9 * best + 0.1 * self.earned)
            draws = [random.normal(size=weights.shape[1:]) for random in self.randoms]
            self.change = self.settings.spread * np.array(draws)
            self.earned, self.steps = 0.0, 0
