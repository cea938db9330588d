"""`plainscore database`: back up a SQLite installation, or copy it to PostgreSQL."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from app.commands.flags import installation, with_settings
from app.errors import InvalidInput
from app.settings import Settings

commands = typer.Typer()
database_commands = typer.Typer(no_args_is_help=True, help="Back up the database, or move it to PostgreSQL.")
commands.add_typer(database_commands, name="database")


@database_commands.command()
@with_settings("data_dir")
def backup(settings: Settings, folder: Annotated[Path, typer.Argument(help="Where the copy goes.")]) -> None:
    """Copy the SQLite database as it stands at one moment. To restore it, serve with --data-dir FOLDER."""
    from app.storage import copies
    from app.storage.database import DATABASE_FILE

    if settings.database_url is not None:
        raise InvalidInput("PLAINSCORE_DATABASE_URL is set, and this backs up SQLite: use pg_dump.")
    with installation(settings) as runtime:
        copies.back_up(runtime.database, folder / DATABASE_FILE)
    typer.echo(f"Wrote {folder / DATABASE_FILE}.")


@database_commands.command()
@with_settings("data_dir", "database_url")
def copy(settings: Settings) -> None:
    """Copy the SQLite database in --data-dir to the empty PostgreSQL one at --database-url."""
    from app.storage import copies
    from app.storage.database import Database

    if settings.database_url is None:
        raise InvalidInput("Name the PostgreSQL database, by --database-url or PLAINSCORE_DATABASE_URL.")
    on_sqlite = settings.model_copy(update={"database_url": None})
    with installation(on_sqlite) as runtime, closing(Database.of(settings)) as target:
        count = copies.copy_to_postgresql(runtime.database, target)
    typer.echo(f"Copied. Records: {count:,}. What a service writes to SQLite from now on is not in the copy.")
