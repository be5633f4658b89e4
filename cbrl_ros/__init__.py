"""Chaos-based reinforcement learning for differential-drive robots."""
