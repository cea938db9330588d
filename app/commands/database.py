"""database."""

import typer

commands = typer.Typer()
