"""Worlds: obstacles at the height of a robot, from SDF, an occupancy map or a seed."""
