"""Gives a command the settings as flags, so that each setting is declared once."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import wraps
from getpass import getuser
from typing import TYPE_CHECKING, Annotated, Any

import typer
from pydantic import ValidationError

from app.errors import InvalidInput
from app.settings import Settings

if TYPE_CHECKING:
    from app.services.runtime import Runtime

Command = Callable[..., None]

DATABASE = ("data_dir", "database_url")


def with_settings(*names: str) -> Callable[[Command], Command]:
    """The command's parameter `settings` becomes a flag for each of `names`, or for every setting."""
    names = names or tuple(Settings.model_fields)

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**arguments: Any) -> None:
            given = {name: value for name in names if (value := arguments.pop(name)) is not None}
            command(settings=_settings(given), **arguments)

        own = [p for p in inspect.signature(command).parameters.values() if p.name != "settings"]
        parameters = [*own, *map(_flag, names)]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def _flag(name: str) -> inspect.Parameter:
    field = Settings.model_fields[name]
    shown = field.default is not None and name != "models_dir" and str(field.default)
    option = typer.Option(help=field.description, show_default=shown, metavar="VALUE")
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[str | None, option]
    )


def _settings(given: dict[str, Any]) -> Settings:
    try:
        return Settings(**given)
    except ValidationError as error:
        fault = error.errors()[0]
        name = str(fault["loc"][0])
        raise InvalidInput(
            f"--{name.replace('_', '-')} or PLAINSCORE_{name.upper()}: {fault['msg']}"
        ) from None


@contextmanager
def installation(settings: Settings) -> Iterator[Runtime]:
    """An installation that exists already. A mistyped folder must not become a new, empty one."""
    from app.services.runtime import Runtime
    from app.storage.database import DATABASE_FILE
    from app.storage.schema import migrate

    if settings.database_url is None and not (settings.data_dir / DATABASE_FILE).exists():
        raise InvalidInput(
            f"{settings.data_dir} holds no database: give --data-dir, or run `plainscore serve` first."
        )
    with closing(Runtime(settings)) as runtime:
        # It may be a backup, or be in use by the earlier release, which must still be able to open it.
        migrate(runtime.database, only_if_empty=True)
        yield runtime


def command_line_actor() -> str:
    return f"{getuser()} (command line)"
