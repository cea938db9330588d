"""The `plainscore` command. Any failure ends as one line on standard error and a non-zero exit."""

import gc
import importlib
import sys
from typing import Annotated

import typer

from app.errors import PlainscoreError

# Each command's module in `app.commands`. Only the one that is asked for is imported.
_MODULES = {
    "serve": "serve",
    "demo": "demo",
    "train": "train",
    "score": "score",
    "replay": "replay",
    "import": "import_model",
    "synthetic": "synthetic",
    "keys": "keys",
    "outcomes": "outcomes",
    "audit": "audit",
    "database": "database",
}


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"plainscore {version('plainscore')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def build(asked: str | None = None) -> typer.Typer:
    cli = typer.Typer(
        no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
    )
    cli.callback(help="Fraud scores and delivery promises, with explanations that add up exactly.")(_options)
    for module in [_MODULES[asked]] if asked in _MODULES else _MODULES.values():
        cli.add_typer(importlib.import_module(f"app.commands.{module}").commands)
    return cli


def main() -> None:
    gc.set_threshold(100_000)  # Imports make many objects and no garbage.
    try:
        build(sys.argv[1] if len(sys.argv) > 1 else None)()
    except PlainscoreError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        _fail(f"{type(error).__name__}: {error} (set PYTHONDEVMODE=1 to see where)")
    finally:
        gc.freeze()  # Spares the exit a last search for garbage.


def _fail(cause: str) -> None:
    sys.exit("Error: " + " ".join(cause.split()))
