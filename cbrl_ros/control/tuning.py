"""The ESN actor-critic's inner numbers. They are no options, but each policy file stores them."""

from cbrl_ros.settings import setting
from cbrl_ros.tasks.avoid import Proportions


class EsnTuning(Proportions):
    # The critic's inputs
    nearness_offset: float = 0.13
    pose_span: float = 8.0  # sensor ranges

    # The chaotic network
    chaos_gain: float = 3.0
    chaos_leak: float = 0.7

    # The actor
    climb_steps: int = setting(4, "Steps up the gradient in a control step.", low=1, high=100)
    climb_rate: float = 0.34
    max_urgency: float = 9.5
    turn_exploration: float = 0.16  # its size beside that of the speed
    standing_speed: float = -0.6
    stall_steps: float = 12  # how long it may stand before chaos steers

    # The wander
    drift_steps: float = 20  # time constant of the smoothing
    first_full_drift: float = 0.45
    full_deviations: float = 1.3
    drift_adaptation: float = 0.008  # rate, to the size of its chaos, which varies by seed
    least_share: float = 0.03  # of its largest size, where no penalty has been predicted
    mean_urgency_steps: float = 100
    full_urgency: float = 0.11  # the mean urgency that brings it to its largest
    alarm_floor: float = 0.16  # a predicted penalty that raises no alarm
    alarm_decay: float = 0.72
    alarm_damping: float = 30
    alarm_cutoff: float = 2.1  # the mean urgency at which an alarm no longer damps it
    mean_turn_steps: float = 25
    mean_turn_gain: float = 1.8  # how much a turn that has been kept up weakens
    urgency_damping: float = 2.7
    gradient_damping: float = 4  # where the critic's gradient is against it
