"""Turning a user's scikit-learn model into tables."""

from app.training.importing.convert import ImportOptions, import_model

__all__ = ["ImportOptions", "import_model"]
