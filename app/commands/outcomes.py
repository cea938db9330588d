"""outcomes."""

import typer

commands = typer.Typer()
