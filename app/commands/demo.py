"""`plainscore demo`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from app.commands.flags import with_settings
from app.errors import InvalidInput
from app.settings import SHIPPED_MODELS, Settings

commands = typer.Typer()

# Marks a folder as the demo's. It is empty until the folder has been filled.
_MARKER = "DEMO.txt"
# Short, so that the older orders' labels are final.
_CHARGEBACK_DAYS = 14


@commands.command()
@with_settings("host", "port")
def demo(
    settings: Settings,
    data_dir: Annotated[Path, typer.Option(help="The demo's own folder.")] = Path("plainscore-demo"),
    serve: Annotated[bool, typer.Option(help="Serve the folder once it is filled.")] = True,
) -> None:
    """Fill a folder with six weeks of a synthetic shop's orders and outcomes, and serve it."""
    # Whatever the environment says, synthetic orders never reach a real installation's database.
    own = {"data_dir": data_dir, "database_url": None, "models_dir": SHIPPED_MODELS, "retention_days": None}
    settings = settings.model_copy(update=own | {"chargeback_days": _CHARGEBACK_DAYS})
    _fill_once(settings)
    if serve:
        inherited = {
            name: value for name, value in os.environ.items() if not name.upper().startswith("PLAINSCORE_")
        }
        # A fresh process, which holds none of the training libraries.
        os.execve(
            sys.executable, [sys.executable, "-P", "-m", "app", "serve"], inherited | settings.environment()
        )


def _fill_once(settings: Settings) -> None:
    from app.storage.database import DATABASE_FILE

    folder, marker = settings.data_dir, settings.data_dir / _MARKER
    if marker.exists() and marker.read_text():
        typer.echo(f"{folder} is filled already. Delete it for a fresh six weeks.", err=True)
        return
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not marker.exists() and any(folder.iterdir()):
        raise InvalidInput(f"{folder} holds files that are not the demo's: give --data-dir a new folder")
    marker.touch()
    for unfinished in folder.glob(f"{DATABASE_FILE}*"):
        unfinished.unlink()
    typer.echo(f"Filling {folder} with six weeks of synthetic orders...", err=True)

    from app.synthetic.history import fill

    fill(settings)
    marker.write_text("Everything in this folder is synthetic. `plainscore demo` made it.\n")
