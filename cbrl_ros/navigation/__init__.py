"""The route to a goal: remembered obstacles, a planner, and the next point to drive at."""
