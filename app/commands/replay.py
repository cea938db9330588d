"""`plainscore replay`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from app.commands.option_flags import with_options
from app.errors import InvalidInput
from app.read_options import ReadOptions

commands = typer.Typer()


@commands.command()
@with_options(ReadOptions)
def replay(
    model: Annotated[Path, typer.Argument(help="A delivery model file.")],
    files: Annotated[list[Path], typer.Argument(help="Tables, folders of them, or quoted patterns.")],
    options: ReadOptions,
    time: Annotated[
        str | None, typer.Option(help="The column of order times, if not that of training.")
    ] = None,
    target: Annotated[str | None, typer.Option(help="The column of durations or arrivals, likewise.")] = None,
) -> None:
    """Score past deliveries as the service would have, learning from each row once it has arrived."""
    from app.storage import model_files
    from app.training.replay import answers, read_history, summary
    from app.training.score_file import write_csv
    from app.training.tables import open_table

    loaded = model_files.load(model)
    if loaded.name != "delivery":
        raise InvalidInput(f"{model} is a {loaded.name} model, and only a delivery model can be replayed")
    history = read_history(loaded, open_table(files, options), time, target)
    columns = answers(loaded, history)
    write_csv([columns], sys.stdout.buffer)
    for line in (*(f"Warning: {text}" for text in history.warnings), *summary(history, columns, loaded.unit)):
        typer.echo(line, err=True)
