"""The two screens: one on a table's first rows before the rest is read, one against the target."""

import numpy as np

from app.core.columns import Coded, Column, Columns
from app.core.order_time import HOUR, WEEKDAY
from app.training.examples import Examples
from app.training.findings import Finding
from app.training.roles import Roles
from app.training.screening import identifiers, leakage, names


def screen_times(roles: Roles) -> list[Finding]:
    """A model reads one time, the order's own. Any other is set aside unread."""
    findings = []
    for name, kind in roles.candidates.items():
        if kind == "time" and (roles.time or names.is_hindsight(name)):
            noticed = f"{name} holds a time other than the order's own, which may give the answer away."
            findings.append(Finding("leakage", noticed, "Not learned from.", (name,)))
        elif kind == "time":
            done = (
                "Not learned from. If it says when the order was placed, name it in --time: the model "
                "then learns from the hour and weekday, and is measured on the latest orders."
            )
            findings.append(Finding("time", f"{name} holds times.", done, (name,)))
        elif roles.calendar and name in (HOUR, WEEKDAY):
            noticed = f"{name} is also the name of a feature that the model takes from {roles.time}."
            findings.append(Finding("time", noticed, "The column was not learned from.", (name,)))
    return findings


def screen_identifiers(columns: Columns, roles: Roles) -> list[Finding]:
    findings = []
    for name, column in columns.items():
        overruled = name in roles.wanted or (name in roles.categorical and not names.is_personal(name))
        found = identifiers.card_numbers(name, column)
        if not found and not overruled:
            found = identifiers.identifier(name, column, is_alone=len(columns) == 1)
        findings += [found] if found else []
    return findings


def screen_against_target(examples: Examples, roles: Roles, is_binary: bool) -> list[Finding]:
    given = {name: column for name, column in examples.columns.items() if name in roles.candidates}
    constants = [
        Finding("constant", f"{name} is the same in every row, or blank.", "Not learned from.", (name,))
        for name, column in given.items()
        if is_constant(column)
    ]
    varying = {name: column for name, column in given.items() if not is_constant(column)}
    leaks = []
    for name, column in varying.items():
        # A lone column with an innocent name is what the user came to learn from.
        if name in roles.wanted or (len(varying) == 1 and not names.is_hindsight(name)):
            continue
        if is_binary:
            leaks.append(leakage.of_fraud(name, column, examples.target))
        else:
            leaks.append(leakage.of_duration(name, column, examples.target, examples.has_arrived))
    return [*filter(None, leaks), *constants]


def is_constant(column: Column) -> bool:
    values = column.codes if isinstance(column, Coded) else np.nan_to_num(column, nan=np.inf)
    return bool((values == values[0]).all())
