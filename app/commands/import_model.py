"""import_model."""

import typer

commands = typer.Typer()
