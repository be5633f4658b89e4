"""TD3-CBRL on the goal task: training, tests and sweeps."""
