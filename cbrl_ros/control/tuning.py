"""The ESN actor-critic's inner numbers. They are no options, but each policy file stores them.

benchmarks/tuning.py searches them.
"""

from cbrl_ros.settings import setting
from cbrl_ros.tasks.avoid import Proportions


class EsnTuning(Proportions):
    # The critic's inputs
    nearness_offset: float = 0.13
    pose_span: float = 8.0  # sensor ranges

    # The predictor
    predictor_neurons: int = setting(64, "Size of the predictor's reservoir.", low=2, high=2048)
    predictor_ridge: float = setting(0.2, "Pull of its readout toward zero.", low=1e-6)
    move_gain: float = 1.9

    # The chaotic network
    chaos_gain: float = 3.0
    chaos_leak: float = 0.7

    # The actor
    climb_steps: int = setting(4, "Steps up the gradient in a control step.", low=2, high=100)
    turn_exploration: float = 0.15  # its size beside that of the speed
    stall_steps: float = 12  # how long it may stand before chaos steers

    # The wander
    drift_steps: float = setting(20.0, "Time constant of its smoothing.", low=1)
    full_urgency: float = setting(0.43, "Mean urgency that brings it to its largest.", low=1e-6)
    wander_damping: float = 19.0  # by a penalty that was predicted a moment ago
