"""The learner scaled to a robot, the baseline, and policy files."""
