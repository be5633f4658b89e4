"""Importing this registers the project's tasks with Gymnasium."""

import gymnasium

GOAL_CHANGE = "cbrl_ros/GoalChange-v0"

TASKS: dict[str, dict[str, object]] = {
    "cbrl_ros/Avoid-v0": {"name": "avoid"},
    "cbrl_ros/Reach-v0": {"name": "reach"},
    "cbrl_ros/Goal-v0": {"name": "goal"},
    GOAL_CHANGE: {"name": "goal", "change_at": 20_000},
}

for _id, _arguments in TASKS.items():
    gymnasium.register(
        _id,
        entry_point="cbrl_ros.tasks.as_gymnasium:TaskEnv",
        vector_entry_point="cbrl_ros.tasks.as_gymnasium:TaskVectorEnv",
        kwargs=_arguments,
    )
