"""Policies that drive the robot to goals."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.control.goal_seeker import GoalSeeker
from cbrl_ros.control.task_policy import TaskPolicy, load_task_policy
from cbrl_ros.errors import UserError
from cbrl_ros.learning.td3.scaling import Scaling
from cbrl_ros.robot.profile import Profile
from cbrl_ros.robot.reaching import ACTION_SIZE, head_straight

BASELINES: dict[str, Callable[[Profile], Callable[[Floats], Floats]]] = {
    "seeker": GoalSeeker,
    "straight": lambda _: head_straight,
}
POLICY_CHOICES = "a file from cbrl reach train, or the hand-written 'seeker' or 'straight'"
# Of each nearness; then of the goal's nearness, cosine and sine, and the two present actions.
RANGE_SPREAD, OTHER_SPREADS = 1 / 3, (0.5, 1, 1, 2, 2)


def reach_task_of(profile: Profile) -> dict[str, Any]:
    """What a policy file says that it is for. Any robot with these `sensors` can use it."""
    bearings = ", ".join(f"{round(bearing) % 360}" for bearing in profile.sensor_bearings)
    return {
        "robot": profile.name,
        "sensors": f"bearings {bearings}; reach {profile.sensor_reach:g} m",
    }


def reach_scaling(profile: Profile) -> Scaling:
    spread = np.array([*[RANGE_SPREAD] * profile.sensor_count, *OTHER_SPREADS], np.float32)
    ones = np.ones(ACTION_SIZE, np.float32)
    return Scaling(np.zeros_like(spread), spread, -ones, ones)


def load_reach_policy(path: str, profile: Profile) -> TaskPolicy:
    policy, wanted = load_task_policy(path), reach_task_of(profile)
    if "sensors" not in policy.task:
        raise UserError(
            f"{path} is a policy for {policy.task.get('env')}; make one with cbrl reach train."
        )
    if policy.task["sensors"] != wanted["sensors"]:
        raise UserError(
            f"{path} was made for the sensors of '{policy.task.get('robot')}' "
            f"({policy.task['sensors']}), not those of '{profile.name}' ({wanted['sensors']}); "
            "choose that robot, or train a new policy."
        )
    return policy


def reach_controller(policy: str, profile: Profile) -> Callable[[Floats], Floats]:
    """From one observation to one action. `policy` is a file, or one of `BASELINES`."""
    return BASELINES[policy](profile) if policy in BASELINES else load_reach_policy(policy, profile)
