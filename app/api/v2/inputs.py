"""From a request's tensors to a model's columns, under the rules that hold for a single order.

Plain numbers pass in whole arrays. A column that holds anything else goes through the order's own
pydantic type, which reads it or says what is wrong.
"""

from collections.abc import Iterable, Sequence
from datetime import tzinfo
from functools import lru_cache
from typing import Annotated, Any

import numpy as np
from pydantic import Field, TypeAdapter, ValidationError

from app.api.v2.tensors import Tensor
from app.core import clock
from app.core.card_numbers import is_card_number
from app.core.columns import LARGEST_NUMBER, Coded, Column, Floats
from app.core.explanation import outside_range, unseen_level
from app.core.features import Feature, columns_of
from app.core.model import Model
from app.core.order_time import calendar_columns
from app.errors import FieldFault, InvalidInput
from app.services.faults import refusal
from app.services.orders import Moment, Order, ZoneName, card_number_refusal, order_time, value_type

_ORDER_FIELDS = {"ordered_at": Moment, "time_zone": ZoneName}


def input_features(model: Model) -> list[Feature]:
    """In the order of the metadata. The protocol keeps no record, so counters are inputs too."""
    return [feature for feature in model.features if feature.origin != "time"]


def checked(name: str, values: list[Any], kind: Any) -> list[Any]:
    try:
        return _list_of(kind).validate_python(values)
    except ValidationError as error:
        raise refusal([{**found, "loc": (name, *found["loc"])} for found in error.errors()]) from None


@lru_cache(maxsize=64)
def _list_of(kind: Any) -> TypeAdapter[list[Any]]:
    return TypeAdapter(Annotated[list[kind], Field(fail_fast=True)], config={"strict": True})


class Inputs:
    def __init__(self, model: Model, tensors: Sequence[Tensor], shop_zone: tzinfo) -> None:
        self.columns: dict[str, Column] = {}
        self.warnings: list[str] = []
        self._model, self._rows = model, tensors[0].rows
        features = {feature.name: feature for feature in input_features(model)}
        by_name = {tensor.name: tensor for tensor in tensors}
        if len(by_name) < len(tensors) or any(tensor.rows != self._rows for tensor in tensors):
            raise InvalidInput("Each input must have a name of its own, and all the same number of rows.")
        accepted = (*_ORDER_FIELDS, model.time_column, *model.passed_over)
        wanted = [tensor for tensor in tensors if tensor.name in features or tensor.name not in accepted]
        for tensor in wanted:
            self._read(tensor, _features_of(tensor, features, alone=len(wanted) == 1))
        self._fill(feature for name, feature in features.items() if name not in self.columns)
        if model.time_column:
            self.columns = self._calendar(by_name, shop_zone) | self.columns

    def _read(self, tensor: Tensor, features: Sequence[Feature]) -> None:
        numbers = None if features[0].kind == "category" else tensor.numbers()
        if numbers is None:
            for position, feature in enumerate(features):
                self._read_values(feature, tensor.values(position))
            return
        bits = (numbers == 0) | (numbers == 1)
        facts = zip(features, *_extremes(numbers), bits.any(axis=1).tolist(), strict=True)
        for position, (feature, low, high, has_bits) in enumerate(facts):
            if feature.kind == "boolean":
                plain = bool(bits[position].all())
            else:
                # A true or false among numbers shows as 1 or 0, so only then must it be looked for.
                stray = has_bits and not feature.is_flag and tensor.holds_booleans(position, bits[position])
                plain = -LARGEST_NUMBER <= low <= high <= LARGEST_NUMBER and not stray
            if plain:
                self._keep_numbers(feature, numbers[position], low, high)
            else:
                self._read_values(feature, tensor.values(position))

    def _read_values(self, feature: Feature, values: list[Any]) -> None:
        kind = value_type(feature) if feature.required else value_type(feature) | None
        values = checked(feature.name, values, kind)
        if feature.kind != "category":
            numbers = np.array(values, float)
            (low,), (high,) = _extremes(numbers[None, ~np.isnan(numbers)])
            self._keep_numbers(feature, numbers, low, high)
            return
        levels = self.columns[feature.name] = Coded.of(values)
        if any(map(is_card_number, levels.labels)):
            raise card_number_refusal(feature.name)
        if not all(map(feature.knows, levels.labels)):
            self.warnings.append(unseen_level(feature.name))

    def _keep_numbers(self, feature: Feature, numbers: Floats, low: float, high: float) -> None:
        self.columns[feature.name] = numbers
        if feature.kind != "number" or feature.low is None or feature.high is None:
            return
        if low < feature.low or high > feature.high:
            self.warnings.append(outside_range(feature.name, feature.low, feature.high))

    def _fill(self, absent: Iterable[Feature]) -> None:
        for feature in absent:
            if feature.required:
                raise InvalidInput.of(FieldFault(feature.name, "This input is required"))
            if feature.origin == "counter":
                self.warnings.append(f"The counter {feature.name} was not sent, so it is missing.")
            self.columns[feature.name] = columns_of([feature], [{}])[feature.name][
                np.zeros(self._rows, np.intp)
            ]

    def _calendar(self, tensors: dict[str, Tensor], shop_zone: tzinfo) -> dict[str, Column]:
        def column(tensor: Tensor | None, kind: Any) -> list[Any]:
            if tensor is None:
                return [None] * self._rows
            return checked(tensor.name, only_column(tensor), kind | None)

        times = column(tensors.get("ordered_at") or tensors.get(self._model.time_column or ""), Moment)
        zones = column(tensors.get("time_zone"), ZoneName)
        distinct: dict[tuple[str | None, str | None], int] = {}
        rows = [distinct.setdefault(pair, len(distinct)) for pair in zip(times, zones, strict=True)]
        orders: list[Order] = [{"ordered_at": at, "time_zone": zone, "features": {}} for at, zone in distinct]
        now = clock.now()
        local = [order_time(order, self._model, now, shop_zone).replace(tzinfo=None) for order in orders]
        return calendar_columns(np.array(local, "datetime64[us]")[rows])


def only_column(tensor: Tensor) -> list[Any]:
    if tensor.width != 1:
        raise InvalidInput("A tensor of text has shape [N] or [N, 1].")
    return tensor.values(0)


def _extremes(numbers: Floats) -> tuple[list[float], list[float]]:
    return numbers.min(axis=1, initial=np.inf).tolist(), numbers.max(axis=1, initial=-np.inf).tolist()


def _features_of(tensor: Tensor, features: dict[str, Feature], alone: bool) -> list[Feature]:
    """The feature that a tensor names or, if it stands for them all, every feature."""
    if tensor.name in features and tensor.width == 1:
        return [features[tensor.name]]
    numeric = all(feature.kind != "category" for feature in features.values())
    if alone and numeric and tensor.width == len(features):
        return list(features.values())
    if tensor.width == 1:
        raise refusal([{"type": "extra_forbidden", "loc": (tensor.name,), "msg": ""}], {(): features})
    together = f", or one tensor of shape [N, {len(features)}] for them all" if numeric else ""
    raise InvalidInput(f"Send a tensor of shape [N] or [N, 1] for each feature{together}.")
