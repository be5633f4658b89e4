"""The anticipation paper: its experiments for many seeds, their measures and their figures."""
