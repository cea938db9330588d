"""Makes a command's flags from a pydantic model of options, so that they are always those of the API."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Annotated, Any, Literal, get_args, get_origin

import typer
from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from app.errors import InvalidInput

Command = Callable[..., None]


def with_options(schema: type[BaseModel]) -> Callable[[Command], Command]:
    """The command's parameter `options` becomes a flag for each field that is not a parameter already."""

    def decorate(command: Command) -> Command:
        own = {
            name: parameter for name, parameter in signature(command).parameters.items() if name != "options"
        }

        @wraps(command)
        def run(**arguments: Any) -> None:
            given = {name: arguments[name] for name in schema.model_fields if arguments[name] is not None}
            command(options=_checked(schema, given), **{name: arguments[name] for name in own})

        flags = [_flag(name, field) for name, field in schema.model_fields.items() if name not in own]
        parameters = [*own.values(), *flags]
        run.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def _flag(name: str, field: FieldInfo) -> Parameter:
    """Typer collects text, and the schema checks it, as it does a form sent over HTTP."""
    is_list = get_origin(field.annotation) is tuple
    choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
    option = typer.Option(
        _spelt(name),
        help=field.description,
        metavar="A,B" if is_list else "|".join(choices) or "VALUE",
        show_default=field.default if choices else False,
    )
    kind: Any = list[str] if is_list else str
    default = Parameter.empty if field.is_required() else None
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, option])


def _checked(schema: type[BaseModel], given: dict[str, Any]) -> BaseModel:
    try:
        return schema.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        flag = "".join(f"{_spelt(str(name))}: " for name in first["loc"][:1])
        raise InvalidInput(flag + first["msg"].removeprefix("Value error, ")) from None


def _spelt(name: str) -> str:
    return f"--{name.replace('_', '-')}"
