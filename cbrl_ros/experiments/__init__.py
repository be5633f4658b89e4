"""Training runs, the papers' experiments and sweeps."""
