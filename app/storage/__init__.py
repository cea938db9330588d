"""The database and model files."""
