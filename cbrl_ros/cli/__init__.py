"""Argument parsing for the cbrl command."""
