"""`plainscore audit`: checkpoint, verify, export and erase, with or without a running service."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from pydantic import ValidationError

from app.commands.flags import DATABASE, command_line_actor, installation, with_settings
from app.errors import Conflict, InvalidInput, Unavailable
from app.settings import Settings

if TYPE_CHECKING:
    from app.storage.checkpoints import Checkpoint


commands = typer.Typer()
audit_commands = typer.Typer(no_args_is_help=True, help="Verify, export and erase from the record.")
commands.add_typer(audit_commands, name="audit")


@audit_commands.command()
@with_settings(*DATABASE)
def checkpoint(settings: Settings) -> None:
    """Print where every chain ends. Keep it where the database's administrators cannot change it."""
    from app.storage import checkpoints

    with installation(settings) as runtime, runtime.database.read() as connection:
        typer.echo(checkpoints.take(connection).model_dump_json(indent=2))


@audit_commands.command()
@with_settings(*DATABASE)
def verify(
    settings: Settings,
    checkpoint: Annotated[
        list[Path] | None, typer.Option(help="An earlier checkpoint. May be repeated.")
    ] = None,
) -> None:
    """Check the chains, and recompute every answer. Prints each fault, and fails if there is one."""
    from app.services import verification

    checkpoints = list(map(_read_checkpoint, checkpoint or ()))
    with installation(settings) as runtime:
        found = verification.verify(runtime, checkpoints)
    for fault in found.faults:
        typer.echo(fault)
    if found.fault_count:
        raise Conflict(
            f"The record does not verify. Faults: {found.fault_count:,}; listed: {len(found.faults)}."
        )
    typer.echo(
        f"The record verifies. Answers recomputed: {found.recomputed:,}; erased: {found.erased:,}; "
        f"events: {found.events:,}; expiries: {found.expiries:,}; "
        f"chains: {found.chains:,}; models: {found.models:,}."
    )
    if not checkpoints:
        typer.echo(
            "Without --checkpoint, a chain that was cut short or rewritten whole cannot be seen.", err=True
        )


@audit_commands.command()
@with_settings(*DATABASE, "time_zone")
def export(
    settings: Settings,
    form: Annotated[Literal["csv", "jsonl"], typer.Option("--format")] = "csv",
    order_id: str | None = None,
    customer_id: str | None = None,
    kind: Literal["fraud", "delivery"] | None = None,
    decision: Literal["approve", "review", "decline"] | None = None,
    since: Annotated[str | None, typer.Option(help="Recorded at or after this date or time.")] = None,
    until: Annotated[str | None, typer.Option(help="Recorded before this date or time.")] = None,
) -> None:
    """Write the stored answers to standard output, oldest first."""
    from app.services.export import export
    from app.services.faults import checked
    from app.services.record_queries import Filters

    given = {
        "order_id": order_id,
        "customer_id": customer_id,
        "kind": kind,
        "decision": decision,
        "since": since,
        "until": until,
    }
    filters = checked(Filters, given)
    with installation(settings) as runtime:
        sys.stdout.buffer.writelines(
            export(runtime, filters.search(settings.time_zone), form, command_line_actor())
        )


@audit_commands.command()
@with_settings(*DATABASE)
def erase(
    settings: Settings,
    customer_id: Annotated[str | None, typer.Argument()] = None,
    order_id: Annotated[
        list[str] | None, typer.Option(help="An order that named no customer. May be repeated.")
    ] = None,
) -> None:
    """Remove a customer's identifiers, inputs, outcomes and list entries for good."""
    from app.services import erasure
    from app.services.faults import checked

    subject = checked(erasure.Subject, {"customer_id": customer_id, "order_ids": order_id or []})
    with installation(settings) as runtime:
        done = erasure.erase(runtime, subject, command_line_actor())
    typer.echo(
        f"Erased. Records: {done.records:,}; orders: {done.orders:,}; list entries: {done.list_entries:,}."
    )
    if not done.files_cleaned:
        raise Unavailable("Old copies may remain in the database's files, as it is busy. Run this again.")


def _read_checkpoint(path: Path) -> Checkpoint:
    from app.storage.checkpoints import Checkpoint

    try:
        return Checkpoint.model_validate_json(path.read_bytes())
    except ValidationError:
        raise InvalidInput(f"{path} is not a checkpoint from `plainscore audit checkpoint`.") from None
