"""Predicts one order's delivery: the estimate and why, its percentiles, and the date to promise."""

from datetime import date, datetime
from typing import Annotated, Any
from zoneinfo import ZoneInfo

import orjson
from msgspec import Struct
from pydantic import Field

from app.core.columns import Row
from app.core.explanation import Explainer, Explanation
from app.core.links import answer, multiplier
from app.core.model import Model
from app.core.order_time import calendar_row
from app.core.percentiles import STANDARD, Calibration, Spread
from app.services.answering import Question, Reply
from app.services.deployed import DELIVERY, Deployed
from app.services.orders import Moment, Order, order_time, parse_moment
from app.services.runtime import Followed, Runtime
from app.services.shop_calendar import CALENDAR, CalendarVersion
from app.storage import calibrations
from app.storage.calibrations import HOLD_OUT, CalibrationVersion
from app.storage.chain import Entry
from app.storage.records import Record, record_of, set_answer

_DEFAULT = "p90"
DEFAULT_COVERAGE = STANDARD[_DEFAULT]
CALIBRATION = Followed(calibrations.POINTER, calibrations.load)

_NEARLY_SURE = 0.99


_EXTRAS = {
    "coverage": Annotated[float, Field(gt=0, lt=1, description="How often the promise should be kept: 0.9.")],
    "deadline": Annotated[
        Moment,
        Field(description="A date or an ISO 8601 time: the reply gives the chance of arriving by then."),
    ],
}


class Terms(Struct):
    """All that a reply depends on besides the order and its time. The record names each."""

    deployed: Deployed[Model]
    calibration_version: int
    calibration: Calibration | None
    calendar: CalendarVersion
    shop_zone: ZoneInfo


class _Predicted(Struct):
    """An order that has its promise. Its reply is made later, while the record goes to the disk."""

    explainer: Explainer
    row: Row
    # The features that were taken from the order's time.
    derived: Row
    explanation: Explanation
    figures: Reply
    # The coverage that was asked for, and the highest that enough deliveries have been seen for.
    coverage: float
    supported: float

    def reply(self) -> Reply:
        explainer, row, reply = self.explainer, self.row, self.figures
        reply["explanation"] = _explained(explainer, row, self.explanation)
        reply["warnings"] = explainer.warnings(row) + _shortcomings(reply, self.supported, self.coverage)
        return reply


def calibration_of(
    deployed: Deployed[Model], newest: CalibrationVersion | None
) -> tuple[int, Calibration | None]:
    """Another model's errors say nothing of this one's, so a new model starts from its hold-out."""
    if newest and newest.calibration and newest.model_version == deployed.version:
        return newest.version, newest.calibration
    return HOLD_OUT, deployed.model.calibration


def decide(
    runtime: Runtime, deployed: Deployed[Model], order: Order, at: int, explanation: Explanation | None = None
) -> Entry:
    version, calibration = calibration_of(deployed, runtime.current(CALIBRATION))
    terms = Terms(deployed, version, calibration, runtime.current(CALENDAR), runtime.settings.time_zone)
    predicted = _predict(terms, order, at, explanation)
    figures = predicted.figures
    facts = {
        "calendar_version": terms.calendar.version,
        "shop_zone": terms.shop_zone.key,
        "percentiles": figures["percentiles"],
        "promise": figures["promise"],
    }
    record = record_of(order, at, "delivery", deployed.version, version)
    set_answer(record, figures["estimate"], "", facts, predicted.derived)
    return Entry(record, predicted.reply)


def recompute(runtime: Runtime, record: Record) -> Reply:
    """From the stored inputs, under the model, calibration and calendar that were in force then."""
    facts = orjson.loads(record.facts)
    deployed = runtime.version(DELIVERY, record.model_version)
    version, calibration = calibration_of(deployed, runtime.version(CALIBRATION, record.rule_version))
    calendar = runtime.version(CALENDAR, facts["calendar_version"])
    terms = Terms(deployed, version, calibration, calendar, ZoneInfo(facts["shop_zone"]))
    return _predict(terms, orjson.loads(record.request or ""), record.at).reply()


DELIVERY_QUESTION = Question("delivery", "prediction_id", _EXTRAS, decide, recompute)


def _predict(terms: Terms, order: Order, at: int, explanation: Explanation | None = None) -> _Predicted:
    model, explainer = terms.deployed.model, terms.deployed.explainer
    ordered = order_time(order, model, at, terms.shop_zone)
    derived = calendar_row(ordered) if model.time_column else {}
    row = explainer.row(order["features"], derived)
    explanation = explanation or explainer.explain(row)
    estimate = answer(model.link, explanation.total)
    spread = terms.calibration.spread(estimate, row) if terms.calibration else None
    percentiles = spread.standard() if spread else dict.fromkeys(STANDARD)
    asked = order.get("coverage")
    coverage = asked or DEFAULT_COVERAGE
    duration = spread.percentile(asked) if spread and asked else percentiles[_DEFAULT]
    figures: Reply = {
        "model": terms.deployed.stamp,
        "calibration_version": terms.calibration_version,
        "calendar_version": terms.calendar.version,
        "unit": model.unit,
        "estimate": estimate,
        "percentiles": percentiles,
        "promise": None if duration is None else _promise(terms, ordered, coverage, duration),
    }
    if order.get("deadline"):
        figures["deadline"] = _chance(terms, ordered, spread, order["deadline"])
    supported = spread.coverages[-1] if spread else 0.0
    return _Predicted(explainer, row, derived, explanation, figures, coverage, supported)


def _promise(terms: Terms, ordered: datetime, coverage: float, duration: float) -> dict[str, Any] | None:
    promise = terms.calendar.calendar.promise(ordered, duration, terms.deployed.model.unit)
    if promise is None:
        return None
    sent = {"coverage": coverage, "date": promise.date.isoformat(), "duration": duration}
    return sent | {"time": promise.by.strftime("%H:%M"), "by": promise.by.isoformat()} if promise.by else sent


def _chance(terms: Terms, ordered: datetime, spread: Spread | None, text: str) -> dict[str, Any]:
    deadline: date | datetime
    try:
        deadline = date.fromisoformat(text)
    except ValueError:
        moment = parse_moment(text)
        deadline = moment if moment.tzinfo else moment.replace(tzinfo=ordered.tzinfo)
    allowed = terms.calendar.calendar.time_allowed(ordered, deadline, terms.deployed.model.unit)
    return {"by": deadline.isoformat(), "chance": spread.chance(allowed) if spread else None}


def _explained(explainer: Explainer, row: Row, explanation: Explanation) -> dict[str, Any]:
    model, names, parts, ranked = explainer.model, explainer.names, explanation.parts, explanation.ranked()
    if model.link == "log":
        factors = [
            {"feature": (name := names[place]), "value": row[name], "multiplier": multiplier(parts[place])}
            for place in ranked
        ]
        return {"baseline": multiplier(model.baseline), "scale": "multiplicative", "contributions": factors}
    effects = [
        {"feature": (name := names[place]), "value": row[name], "effect": parts[place]} for place in ranked
    ]
    return {"baseline": model.baseline, "scale": "additive", "contributions": effects}


def _shortcomings(reply: Reply, supported: float, coverage: float) -> list[str]:
    warnings = []
    if reply["estimate"] < 0:
        warnings.append("The estimate is negative, which no delivery is: the percentiles treat it as zero.")
    if supported < STANDARD["p95"]:
        missing = ", ".join(name for name, value in reply["percentiles"].items() if value is None)
        warnings.append(f"Too few deliveries have been seen to give {missing}.")
    if supported < coverage:
        warnings.append(
            f"No date is promised: the deliveries seen support a coverage of at most {supported:g}."
        )
    elif reply["promise"] is None:
        warnings.append("No date is promised: it would lie more than a century away.")
    if supported < _NEARLY_SURE and "deadline" in reply and reply["deadline"]["chance"] == supported:
        warnings.append("The chance may be higher: too few deliveries have been seen to say.")
    return warnings
