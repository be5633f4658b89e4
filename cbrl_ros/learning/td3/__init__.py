"""TD3 for a population of agents. `settings`, `draws`, `layers` and `trained` need no torch."""
