"""An order as checkout sends it: its schema, which comes from the model, and the row that it gives."""

from collections.abc import Mapping
from datetime import datetime, tzinfo
from typing import Annotated, Any, NotRequired, TypedDict
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    ConfigDict,
    Field,
    GetPydanticSchema,
    TypeAdapter,
    ValidationError,
    with_config,
)
from pydantic_core import core_schema

from app.core import clock
from app.core.card_numbers import SHORTEST, is_card_number
from app.core.columns import LARGEST_NUMBER
from app.core.counters import IDENTIFIER_KIND
from app.core.features import Feature
from app.core.model import Model
from app.core.order_time import calendar_row
from app.core.phrases import figure
from app.errors import FieldFault, InvalidInput
from app.services.faults import refusal

LONGEST_TEXT = 1000
_STRICT = ConfigDict(extra="forbid", strict=True)

# A validated request. Its keys are those that were sent.
Order = dict[str, Any]


def parse_moment(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise ValueError("Input should be an ISO 8601 time, such as 2027-01-04T18:30:00+05:30") from None
    if not 1970 <= moment.year < 3000:
        raise ValueError("Input should lie between the years 1970 and 2999")
    return moment


def instant_of(text: str, zone: tzinfo) -> int:
    """A time without an offset is read in `zone`."""
    moment = parse_moment(text)
    return clock.to_instant(moment if moment.tzinfo else moment.replace(tzinfo=zone))


def _checked_moment(text: str) -> str:
    parse_moment(text)
    return text


def _one_of(message: str, *choices: core_schema.CoreSchema) -> GetPydanticSchema:
    """A union that fails with one message, not one for each choice."""
    union = core_schema.union_schema(
        list(choices), mode="left_to_right", custom_error_type="value_type", custom_error_message=message
    )
    return GetPydanticSchema(lambda *_: union)


_number = core_schema.float_schema(strict=True, allow_inf_nan=False, ge=-LARGEST_NUMBER, le=LARGEST_NUMBER)
_boolean = core_schema.bool_schema(strict=False)

Number = Annotated[float, Field(allow_inf_nan=False, ge=-LARGEST_NUMBER, le=LARGEST_NUMBER)]
Boolean = Annotated[bool, Field(strict=False)]
ZeroOrOne = Annotated[Any, _one_of("Input should be a finite number, true or false", _number, _boolean)]
_scalars = (
    core_schema.int_schema(strict=True, ge=-(2**63), lt=2**63),
    _number,
    core_schema.bool_schema(strict=True),
)
Level = Annotated[
    Any,
    _one_of(
        f"Input should be text of at most {LONGEST_TEXT} characters, or a finite number",
        core_schema.str_schema(strict=True, max_length=LONGEST_TEXT),
        *_scalars,
    ),
]
_Unused = Annotated[
    Any, _one_of("Input should be text or a finite number", core_schema.str_schema(strict=True), *_scalars)
]
Identifier = Annotated[
    str, Field(min_length=1, max_length=200, pattern=r"^[^\x00]*$", coerce_numbers_to_str=True, strict=False)
]
IdentifierName = Annotated[str, Field(pattern=f"^{IDENTIFIER_KIND}$")]
# These two are kept as they were sent, so that the record holds what the caller said.
Moment = Annotated[str, AfterValidator(_checked_moment), Field(json_schema_extra={"format": "date-time"})]


def _checked_zone(name: str) -> str:
    if not clock.is_zone(name):
        raise ValueError("Input should be an IANA time zone, such as Asia/Kolkata")
    return name


def _without_nulls(identifiers: dict[str, str | None]) -> dict[str, str]:
    return {name: value for name, value in identifiers.items() if value is not None}


ZoneName = Annotated[str, Field(max_length=64), AfterValidator(_checked_zone)]

_ENVELOPE: dict[str, Any] = {
    "order_id": Identifier,
    "customer_id": Identifier,
    "ordered_at": Moment,
    "time_zone": ZoneName,
    "identifiers": Annotated[
        dict[IdentifierName, Identifier | None], Field(max_length=20), AfterValidator(_without_nulls)
    ],
}


class OrderSchema:
    """`extras` are the endpoint's own optional fields. A shadow model's features are accepted as well."""

    def __init__(self, model: Model, extras: Mapping[str, Any], shadow: Model | None = None) -> None:
        self._model = model
        others = (*(f.name for f in model.features), *model.passed_over, *filter(None, [model.time_column]))
        fields: dict[str, Any] = dict.fromkeys(others, NotRequired[Annotated[_Unused | None, _NOT_USED]])
        for derived in model.features:
            del fields[derived.name]
        fields |= {f.name: _field(f, required=False) for f in (shadow.request_features if shadow else ())}
        used = {feature.name: _field(feature, feature.required) for feature in model.request_features}
        fields = used | {name: field for name, field in fields.items() if name not in used}
        title = model.name.capitalize()
        envelope = {name: NotRequired[field | None] for name, field in {**_ENVELOPE, **extras}.items()}
        envelope["features"] = _typed_dict(f"{title}Features", fields)
        self.adapter: TypeAdapter[Order] = TypeAdapter(_typed_dict(f"{title}Request", envelope))
        self._validator = self.adapter.validator
        self._known = {(): tuple(envelope), ("features",): tuple(used)}
        numeric = {feature.name for feature in model.request_features if feature.kind != "category"}
        self._texts = [name for name in fields if name not in numeric]

    def parse(self, body: bytes) -> Order:
        try:
            return self._without_card_numbers(self._validator.validate_json(body))
        except ValidationError as error:
            raise refusal(error.errors(), self._known) from None

    def check(self, item: object) -> Order:
        """As `parse`, for JSON that is parsed already."""
        try:
            return self._without_card_numbers(self._validator.validate_python(item))
        except ValidationError as error:
            raise refusal(error.errors(), self._known) from None

    def example(self) -> Order:
        features = {f.name: f.typical for f in self._model.request_features if f.typical is not None}
        return {"order_id": "A-1001", "features": features}

    def _without_card_numbers(self, order: Order) -> Order:
        features = order["features"]
        for name in self._texts:
            if len(text := str(features.get(name))) >= SHORTEST and is_card_number(text):
                raise card_number_refusal(f"features.{name}")
        if len(text := order.get("customer_id") or "") >= SHORTEST and is_card_number(text):
            raise card_number_refusal("customer_id")
        for name, text in (order.get("identifiers") or {}).items():
            if len(text) >= SHORTEST and is_card_number(text):
                raise card_number_refusal(f"identifiers.{name}")
        return order


_NOT_USED = Field(description="Accepted, but not learned from.")


def card_number_refusal(field: str) -> InvalidInput:
    return InvalidInput.of(FieldFault(field, "This looks like a card number; send a fingerprint of it"))


def _typed_dict(name: str, fields: dict[str, Any]) -> Any:
    make: Any = TypedDict
    return with_config(_STRICT)(make(name, fields))


def value_type(feature: Feature) -> Any:
    if feature.kind == "number":
        # A model imported without rows cannot know which of its numbers are flags.
        return ZeroOrOne if feature.is_flag or feature.low is None else Number
    return Boolean if feature.kind == "boolean" else Level


def _field(feature: Feature, required: bool) -> Any:
    kind = value_type(feature)
    known_range = feature.kind == "number" and feature.low is not None
    about = Field(
        description=f"{figure(feature.low)} to {figure(feature.high)} in training." if known_range else None
    )
    return Annotated[kind, about] if required else NotRequired[Annotated[kind | None, about]]


def order_time(order: Order, model: Model, at: int, shop_zone: tzinfo) -> datetime:
    """When the order was placed, on its own wall clock. `at` stands in where the request does not say."""
    zone = ZoneInfo(order["time_zone"]) if order.get("time_zone") else None
    text = _stated_time(order, model)
    if not text:
        return datetime.fromtimestamp(at / clock.SECOND, zone or shop_zone)
    try:
        moment = parse_moment(str(text))
    except ValueError as error:
        raise InvalidInput.of(FieldFault(f"features.{model.time_column}", str(error))) from None
    if moment.tzinfo is None:
        return moment.replace(tzinfo=zone or shop_zone)
    return moment.astimezone(zone) if zone else moment


def order_instant(order: Order, model: Model, at: int, shop_zone: tzinfo) -> int:
    return clock.to_instant(order_time(order, model, at, shop_zone)) if _stated_time(order, model) else at


def _stated_time(order: Order, model: Model) -> object:
    return order.get("ordered_at") or order["features"].get(model.time_column)


def calendar_features(order: Order, model: Model, at: int, shop_zone: tzinfo) -> dict[str, Any]:
    """The features that the model takes from the order's time: none, unless it was trained with one."""
    return calendar_row(order_time(order, model, at, shop_zone)) if model.time_column else {}
