"""Worlds read from SDF, the 2D drive simulator and the goal task."""
