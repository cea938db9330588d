"""`plainscore synthetic`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from app.errors import InvalidInput

commands = typer.Typer()
synthetic = typer.Typer(no_args_is_help=True, help="Synthetic shop data, and the demo models.")
commands.add_typer(synthetic, name="synthetic")

Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same rows.")]


@synthetic.command()
def data(
    model: Annotated[Literal["fraud", "delivery", "support"], typer.Argument(help="The model it is for.")],
    rows: Annotated[int, typer.Option(min=1, help="How many rows.")] = 20_000,
    seed: Seed = 0,
) -> None:
    """Write a table to try training on, as CSV on standard output. Its targets: fraud, days, queue."""
    from app.synthetic.shop import csv_pieces

    sys.stdout.buffer.writelines(csv_pieces(model, rows, seed))


@synthetic.command()
def models(folder: Annotated[Path, typer.Argument(help="Where to write them.")], seed: Seed = 0) -> None:
    """Train the three demo models on synthetic data."""
    from app.storage import model_files
    from app.synthetic.shop import DEMO_OPTIONS, DEMO_ROWS, demo_model

    paths = {name: folder / f"{name}.joblib" for name in DEMO_OPTIONS}
    for path in filter(Path.exists, paths.values()):
        if not model_files.load(path).provenance.demo:
            raise InvalidInput(f"{path} is a model of your own, and is left as it is: choose another folder")
    folder.mkdir(parents=True, exist_ok=True)
    for name, path in paths.items():
        model_files.save(demo_model(name, DEMO_ROWS[name], seed, DEMO_OPTIONS[name]), path)
        typer.echo(f"Wrote {path}", err=True)
