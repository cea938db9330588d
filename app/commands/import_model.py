"""`plainscore import`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from app.commands.option_flags import with_options
from app.errors import InvalidInput
from app.read_options import ReadOptions

commands = typer.Typer()


@commands.command("import")
@with_options(ReadOptions)
def import_(
    file: Annotated[Path, typer.Argument(help="A joblib file. Loading one can run code: it must be yours.")],
    role: Annotated[Literal["fraud", "delivery"], typer.Option("--as", help="What the model predicts.")],
    out: Annotated[Path, typer.Option(help="The model file to write.")],
    options: ReadOptions,
    sample: Annotated[
        Path | None, typer.Option(help="Rows from which to take the average order and ranges.")
    ] = None,
    target: Annotated[
        str | None, typer.Option(help="The sample's outcomes: durations give percentiles.")
    ] = None,
    features: Annotated[
        str, typer.Option(metavar="A,B", help="Names for the model's columns, in order.")
    ] = "",
    positive: Annotated[str | None, typer.Option(help="The class that means fraud.")] = None,
    unit: Annotated[
        Literal["days", "hours", "minutes"], typer.Option(help="The unit of a duration.")
    ] = "days",
) -> None:
    """Convert a scikit-learn linear model or pipeline, and prove that it still predicts the same."""
    from rich.console import Console

    from app.storage import model_files
    from app.training.importing import ImportOptions, import_model
    from app.training.report.terminal import draw
    from app.training.tables import open_table

    if out.resolve() in {path.resolve() for path in (file, sample) if path}:
        raise InvalidInput(f"cannot write {out}: it is another of this command's files")
    names = tuple(filter(None, map(str.strip, features.split(","))))
    rows = open_table([sample], options) if sample else None
    model = import_model(file, ImportOptions(role, names, positive, unit, target), rows)
    out.parent.mkdir(parents=True, exist_ok=True)
    model_files.save(model, out)
    draw(model.provenance.report, Console(stderr=True))
    typer.echo(f"\nWrote {out}", err=True)
