"""`plainscore keys`: create, list and revoke keys, with or without a running service."""

from typing import Annotated

import typer

from app.commands.flags import DATABASE, command_line_actor, installation, with_settings
from app.core.roles import Role
from app.settings import Settings

commands = typer.Typer()
keys_commands = typer.Typer(no_args_is_help=True, help="Create, list and revoke API keys.")
commands.add_typer(keys_commands, name="keys")


@keys_commands.command()
@with_settings(*DATABASE)
def create(
    settings: Settings,
    name: Annotated[str, typer.Argument(help="Who or what will hold it.")],
    role: Annotated[Role, typer.Option()],
) -> None:
    """Print a new key. It is shown this once."""
    from app.storage import keys

    with installation(settings) as runtime, runtime.database.write() as connection:
        new = keys.create(connection, name, role, command_line_actor())
    typer.echo(f"Created key {new.id}.", err=True)
    typer.echo(new.key)


@keys_commands.command("list")
@with_settings(*DATABASE)
def list_keys(settings: Settings) -> None:
    """Show each key's id, role, state and name."""
    from app.storage import keys

    with installation(settings) as runtime, runtime.database.read() as connection:
        for key in keys.summaries(connection):
            typer.echo(f"{key.id}  {key.role:10}  {'revoked' if key.revoked_at else 'active':7}  {key.name}")


@keys_commands.command()
@with_settings(*DATABASE)
def revoke(settings: Settings, key_id: str) -> None:
    """Revoke a key by its id. Every worker refuses it within a second."""
    from app.storage import keys

    with installation(settings) as runtime, runtime.database.write() as connection:
        keys.revoke(connection, key_id, command_line_actor())
