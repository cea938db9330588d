"""Draws a report in the terminal. Plots are left to the HTML page."""

from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text


def draw(report: dict[str, Any], console: Console) -> None:
    console.print(_plain(report["title"], "bold"))
    for section in report["sections"]:
        console.print()
        console.print(_plain(section["title"], "bold underline"))
        if section["title"] == "Findings" and report["findings"]:
            _list_findings(report["findings"], console)
            continue
        for block in section["blocks"]:
            if block["type"] == "paragraph":
                console.print(_plain(block["text"]), soft_wrap=True)
            elif block["type"] == "table":
                console.print(_table(block))


def _list_findings(findings: list[dict[str, Any]], console: Console) -> None:
    """One line each and not a table, so that they can be read in a log and searched for."""
    for finding in findings:
        kind = _plain(f"- {finding['kind']}: ", "yellow")
        console.print(Text.assemble(kind, _plain(f"{finding['noticed']} {finding['done']}")), soft_wrap=True)


def _table(block: dict[str, Any]) -> Table:
    columns = [
        Column(_plain(name), justify="right" if place else "left", overflow="fold")
        for place, name in enumerate(block["columns"])
    ]
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False)
    for row in block["rows"]:
        table.add_row(*map(_plain, row))
    return table


def _plain(text: str, style: str = "") -> Text:
    """A column's name is the user's text: neither markup nor a terminal's control codes."""
    return Text("".join(char if char.isprintable() else " " for char in text), style)
