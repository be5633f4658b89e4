"""The nodes that stand in for a robot: simulators, and the player of bags."""
