"""Profiles, range readings, wheel kinematics and the guard's rules."""
