"""Decides which columns not to learn from, and says why."""
