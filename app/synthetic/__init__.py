"""Synthetic data of an imaginary shop, for the demo models, the demo and benchmarks. Seeded throughout."""
