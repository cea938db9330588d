"""Plainscore: fraud scores and delivery promises whose explanations add up exactly."""
