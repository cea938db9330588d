"""Models, terms, explanations, policy and percentiles. NumPy and the standard library; no I/O."""
