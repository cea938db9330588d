"""Turns pydantic's findings into errors that name the field and the cause, and never the value."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

from pydantic import BaseModel, ValidationError

from app.core.card_numbers import is_card_number
from app.core.columns import LARGEST_NUMBER
from app.core.phrases import nearest_name
from app.errors import FieldFault, InvalidInput, Malformed, PlainscoreError

_MOST_FAULTS = 20
_LONGEST_NAME = 80
# pydantic writes a bound out in full.
_IN_FULL = f"{Decimal(str(LARGEST_NUMBER)):f}"

# The real names at each place in a document, such as ("features",).
KnownNames = Mapping[tuple[str, ...], Iterable[str]]


def checked[M: BaseModel](schema: type[M], fields: object) -> M:
    try:
        return schema.model_validate(fields)
    except ValidationError as error:
        raise refusal(error.errors(include_input=False), {(): schema.model_fields}) from None


def refusal(findings: Sequence[Mapping[str, Any]], known: KnownNames | None = None) -> PlainscoreError:
    if findings[0]["type"] == "json_invalid":
        return Malformed(f"The body is not valid JSON: {findings[0]['ctx']['error']}.")
    return InvalidInput.of(*(_fault(finding, known or {}) for finding in findings[:_MOST_FAULTS]))


def _fault(finding: Mapping[str, Any], known: KnownNames) -> FieldFault:
    place = tuple("…" if is_card_number(str(part)) else str(part)[:_LONGEST_NAME] for part in finding["loc"])
    cause = finding["msg"].removeprefix("Value error, ").replace(_IN_FULL, str(LARGEST_NUMBER))
    if finding["type"] == "extra_forbidden":
        nearest = nearest_name(place[-1], known.get(place[:-1], ()))
        cause = f"Unknown name; did you mean {nearest}?" if nearest else "Unknown name"
    elif place[:-1] == ("features",) and finding.get("input", ...) is None:
        cause = "A value is required, since none was missing in training"
    return FieldFault(".".join(place) or "body", cause)
