"""The guard's node, the only way to the wheels, and its watchdog."""
