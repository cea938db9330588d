"""`plainscore train`. Its flags are made from TrainingOptions, so that they are always those of /train."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from inspect import Parameter, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args, get_origin

import typer
from pydantic import ValidationError
from pydantic.fields import FieldInfo

from app.errors import InvalidInput
from app.read_options import ReadOptions
from app.training_options import TrainingOptions

if TYPE_CHECKING:
    from rich.console import Console

    from app.training.findings import Progress

commands = typer.Typer()


def train(
    model: Annotated[Literal["fraud", "delivery", "support"], typer.Argument(help="The model to train.")],
    files: Annotated[list[Path], typer.Argument(help="Tables, folders of them, or quoted patterns.")],
    out: Annotated[Path, typer.Option(help="The model file to write.")],
    report: Annotated[
        list[Path] | None,
        typer.Option(help="Also write the report to a .html or .json file; may be repeated."),
    ] = None,
    scheduler: Annotated[str | None, typer.Option(help="Fit on the Dask cluster at this address.")] = None,
    **given: Any,
) -> None:
    """Train a model from files, and report how good it is."""
    options, reports = _options(model, given), report or []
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


def _options(model: str, given: dict[str, Any]) -> TrainingOptions:
    try:
        return TrainingOptions.model_validate(
            {"model": model} | {k: v for k, v in given.items() if v is not None}
        )
    except ValidationError as error:
        first = error.errors()[0]
        flag = "".join(f"--{str(name).replace('_', '-')}: " for name in first["loc"][:1])
        raise InvalidInput(flag + first["msg"].removeprefix("Value error, ")) from None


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
def _progress_bar(console: "Console") -> Iterator["Progress"]:
    from rich import progress

    step = progress.TextColumn("{task.description}", markup=False)
    columns = (progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeElapsedColumn(), step)
    with progress.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Reading", total=1)
        yield lambda name, share: bar.update(task, description=name, completed=share)


def _flag(name: str, field: FieldInfo) -> Parameter:
    """Typer collects text, and TrainingOptions checks it, as it does a form sent to /train."""
    is_list = get_origin(field.annotation) is tuple
    choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
    option = typer.Option(
        f"--{name.replace('_', '-')}",
        help=field.description,
        metavar="A,B" if is_list else "|".join(choices) or "VALUE",
        show_default=field.default if choices else False,
        rich_help_panel="Reading files" if name in ReadOptions.model_fields else None,
    )
    kind: Any = list[str] if is_list else str
    default = Parameter.empty if field.is_required() else None
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, option])


_flags = [_flag(name, field) for name, field in TrainingOptions.model_fields.items() if name != "model"]
_own = signature(train)
train.__signature__ = _own.replace(parameters=[*list(_own.parameters.values())[:-1], *_flags])  # type: ignore[attr-defined]
commands.command()(train)
