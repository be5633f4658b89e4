"""Tools for a robot's owner: checking a robot, and rehearsing with a simulated one."""
