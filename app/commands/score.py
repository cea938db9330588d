"""`plainscore score`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from app.commands.option_flags import with_options
from app.read_options import ReadOptions

commands = typer.Typer()


@commands.command()
@with_options(ReadOptions)
def score(
    model: Annotated[Path, typer.Argument(help="A model file.")],
    files: Annotated[list[Path], typer.Argument(help="Tables, folders of them, or quoted patterns.")],
    options: ReadOptions,
) -> None:
    """Score a file. Writes CSV to standard output: one row for each row, in order."""
    from app.storage import model_files
    from app.training.score_file import score_file
    from app.training.tables import open_table

    for warning in score_file(model_files.load(model), open_table(files, options), sys.stdout.buffer):
        typer.echo(f"Warning: {warning}", err=True)
