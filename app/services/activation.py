"""Whether a newly trained model goes live."""

from dataclasses import dataclass
from typing import Literal

from app.core.model import Model
from app.storage.model_files import AnyModel

Activate = Literal["if_better", "always", "never"]


@dataclass(frozen=True)
class Ruling:
    activate: bool
    why: str


def rule(
    activate: Activate, candidate: AnyModel, version: int, active: AnyModel, comparison: Ruling
) -> Ruling:
    """`comparison` is training's finding on held-out rows that neither model saw."""
    how = f'To activate it, POST {{"version": {version}}} to /models/{candidate.name}/activate.'
    if activate == "always":
        return Ruling(True, "Activated, as asked.")
    if activate == "never":
        return Ruling(False, f"Not activated, as asked. {how}")
    if active.provenance.demo:
        return Ruling(True, "Activated: it replaces a demo model.")
    if isinstance(candidate, Model) and isinstance(active, Model) and (changes := _breaks(candidate, active)):
        return Ruling(
            False, f"Not activated: today's callers would be affected, as {'; '.join(changes)}. {how}"
        )
    if comparison.activate:
        return Ruling(True, f"Activated. {comparison.why}")
    return Ruling(False, f"Not activated. {comparison.why} {how}")


def _breaks(candidate: Model, active: Model) -> list[str]:
    """The ways in which a request that the active model accepts could get a 422, or another meaning."""
    before = {feature.name: feature for feature in active.request_features}
    after = {feature.name: feature for feature in candidate.request_features}
    accepted = {*after, *candidate.passed_over, candidate.time_column}
    changes = [f"{name} would be refused as unknown (422)" for name in before if name not in accepted]
    for name, feature in after.items():
        old = before.get(name)
        if feature.required and not (old and old.required):
            changes.append(f"{name} would become required (422)")
        elif (
            old
            and old.kind != feature.kind
            and feature.kind != "category"
            and not (old.is_flag and feature.is_flag)
        ):
            changes.append(f"{name} would change from {old.kind} to {feature.kind} (422)")
    if candidate.unit != active.unit:
        changes.append(f"estimates would change from {active.unit} to {candidate.unit}")
    return changes
