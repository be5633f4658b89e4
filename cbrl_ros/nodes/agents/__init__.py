"""The nodes that decide where to drive."""
