"""Importing this registers the project's tasks with Gymnasium."""

import gymnasium

GOAL, GOAL_CHANGE, REACH = "cbrl_ros/Goal-v0", "cbrl_ros/GoalChange-v0", "cbrl_ros/Reach-v0"

for _id, _name in {GOAL: "Goal", GOAL_CHANGE: "GoalChange", REACH: "Reach"}.items():
    gymnasium.register(
        _id,
        entry_point=f"cbrl_ros.sim.environments:{_name}Env",
        vector_entry_point=f"cbrl_ros.sim.environments:{_name}VectorEnv",
    )
