"""The web console's files, and the training report's page, which is made of some of the same."""

from pathlib import Path

STATIC = Path(__file__).parent / "static"
