"""The nodes that only watch: they score, record and draw."""
