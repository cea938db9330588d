"""`plainscore train`."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from app.commands.option_flags import with_options
from app.errors import InvalidInput
from app.training_options import TrainingOptions

if TYPE_CHECKING:
    from rich.console import Console

    from app.training.findings import Progress

commands = typer.Typer()


@commands.command()
@with_options(TrainingOptions)
def train(
    model: Annotated[Literal["fraud", "delivery", "support"], typer.Argument(help="The model to train.")],
    files: Annotated[list[Path], typer.Argument(help="Tables, folders of them, or quoted patterns.")],
    options: TrainingOptions,
    out: Annotated[Path, typer.Option(help="The model file to write.")],
    report: Annotated[
        list[Path] | None,
        typer.Option(help="Also write the report to a .html or .json file; may be repeated."),
    ] = None,
    scheduler: Annotated[str | None, typer.Option(help="Fit on the Dask cluster at this address.")] = None,
) -> None:
    """Train a model from files, and report how good it is."""
    reports = report or []
    _check_outputs(out, reports, files)

    from rich.console import Console

    from app.storage import model_files
    from app.training.report.terminal import draw
    from app.training.train import train as train_model

    console = Console(stderr=True)
    with _progress_bar(console) as progress:
        trained = train_model(files, options, progress, scheduler=scheduler).model
    model_files.save(trained, out)
    for path in reports:
        path.write_text(_rendered(trained.provenance.report, path), encoding="utf-8")
    draw(trained.provenance.report, console)
    typer.echo(f"\nWrote {', '.join(map(str, (out, *reports)))}", err=True)


def _check_outputs(out: Path, reports: list[Path], files: list[Path]) -> None:
    """Before training, so that an hour's work is not lost to a slip in a path."""
    for path in reports:
        if path.suffix.lower() not in (".html", ".json"):
            raise InvalidInput(f"--report {path} must end in .html or .json")
    taken = {path.resolve() for path in files}
    for path in (out, *reports):
        if path.is_dir() or path.resolve() in taken:
            raise InvalidInput(f"cannot write {path}: it is a folder, or another of this command's files")
        taken.add(path.resolve())
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=path.parent).close()
        except OSError as error:
            raise InvalidInput(f"cannot write {path}: {error.strerror}") from None


def _rendered(report: dict[str, Any], path: Path) -> str:
    if path.suffix.lower() == ".json":
        return json.dumps(report, indent=2, ensure_ascii=False) + "\n"
    from app.console.report_page import render

    return render(report)


@contextmanager
def _progress_bar(console: Console) -> Iterator[Progress]:
    from rich import progress

    step = progress.TextColumn("{task.description}", markup=False)
    columns = (progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeElapsedColumn(), step)
    with progress.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Reading", total=1)
        yield lambda name, share: bar.update(task, description=name, completed=share)
