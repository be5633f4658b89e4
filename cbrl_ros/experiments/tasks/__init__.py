"""TD3-CBRL on Gymnasium tasks and on the robot."""
