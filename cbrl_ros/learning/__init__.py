"""Reservoirs, critics, actors and exploration: arrays in, arrays out."""
