"""`plainscore outcomes import`."""

from pathlib import Path
from typing import Annotated

import typer

from app.commands.flags import DATABASE, command_line_actor, installation, with_settings
from app.commands.option_flags import with_options
from app.read_options import ReadOptions
from app.settings import Settings

commands = typer.Typer()
outcomes_commands = typer.Typer(no_args_is_help=True, help="Report what became of orders.")
commands.add_typer(outcomes_commands, name="outcomes")


@outcomes_commands.command("import")
@with_settings(*DATABASE)
@with_options(ReadOptions)
def import_outcomes(
    settings: Settings,
    files: Annotated[list[Path], typer.Argument(help="Tables, folders of them, or quoted patterns.")],
    options: ReadOptions,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="FIELD=COLUMN", help="A field's column, where the names differ."),
    ] = None,
) -> None:
    """Import order_id with any of fraud, shipped_at, delivered_at and cancelled. Repeats are harmless."""
    from app.services.report_outcomes import Receipt, report_outcomes
    from app.storage.outcomes import Report
    from app.training.outcome_file import OutcomeFile
    from app.training.tables import open_table

    zoned = options.model_copy(update={"time_zone": options.time_zone or settings.time_zone.key})
    source, receipt = OutcomeFile(open_table(files, zoned), column or []), Receipt()
    with installation(settings) as runtime:
        source.check()
        for facts in source.chunks():
            report_outcomes(runtime, (Report(*fact) for fact in facts), command_line_actor(), receipt)
    for warning in source.warnings() + receipt.warnings:
        typer.echo(f"Warning: {warning}", err=True)
    typer.echo(
        f"{receipt.recorded:,} recorded, {receipt.corrected:,} corrected, {receipt.repeated:,} repeated."
    )
