"""The options of a training run, under the same names on the command line and over HTTP."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from app.core.model import Unit
from app.core.provenance import ModelName
from app.read_options import ReadOptions


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _split(value: object) -> object:
    """A list may be typed as "a,b", or given as several such strings."""
    items = _listed(value)
    if isinstance(items, list | tuple) and all(isinstance(item, str) for item in items):
        return [part.strip() for item in items for part in item.split(",") if part.strip()]
    return value


def _as_written(label: object) -> object:
    return str(label).lower() if isinstance(label, bool | int | float) else label


Names = Annotated[tuple[str, ...], BeforeValidator(_split)]
Label = Annotated[str | None, BeforeValidator(_as_written, json_schema_input_type=str | float | bool | None)]

# The options that only some models take.
_TABULAR = ("time", "categorical", "keep", "solver", "declare", "forbid", "rising", "falling", "max_crosses")
_TAKEN_BY: dict[str, tuple[ModelName, ...]] = {
    **dict.fromkeys(_TABULAR, ("fraud", "delivery")),
    "positive": ("fraud",),
    "counters": ("fraud",),
    "segment": ("delivery",),
    "text": ("support",),
}


class TrainingOptions(ReadOptions):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    model: ModelName
    target: str = Field(description="The column to predict: a label, a duration, or the time of arrival.")
    mode: Literal["auto", "linear"] = Field(
        default="auto", description="Find curves, ratios and crosses, or fit the textbook model."
    )
    positive: Label = Field(default=None, description="The label that means fraud.")
    time: str | None = Field(default=None, description="The column that says when each order was placed.")
    unit: Unit = Field(default="days", description="The unit of a delivery's duration.")
    weight: str | None = Field(default=None, description="The column of row weights.")
    text: str | None = Field(default=None, description="The column of messages, for the support model.")

    ignore: Names = Field(default=(), description="Columns not to learn from.")
    categorical: Names = Field(default=(), description="Columns to read as categories, even if numeric.")
    keep: Names = Field(
        default=(), description="Columns to learn from although they look like leakage or identifiers."
    )
    counters: Names = Field(
        default=(),
        description="Counts of earlier orders, as in 'cards_7d=distinct card by customer_id in 7d'.",
    )
    segment: str | None = Field(
        default=None, description="The only category by which delivery percentiles may differ."
    )

    declare: Names = Field(default=(), description="Terms to include: log(a), a^2, a>100, a/b, a-b, a*b.")
    forbid: Names = Field(default=(), description="Terms that auto mode must not add.")
    rising: Names = Field(default=(), description="Columns whose effect may only rise with their value.")
    falling: Names = Field(default=(), description="Columns whose effect may only fall with their value.")
    max_crosses: int | None = Field(
        default=None, ge=0, le=100, description="The most crosses auto mode adds."
    )

    l2: float | None = Field(
        default=None, ge=0, le=1e12, description="The ridge penalty: scikit-learn's alpha, or 1/C."
    )
    solver: Literal["newton", "sgd"] = Field(default="newton", description="How linear mode is solved.")
    batch_size: int | None = Field(default=None, ge=0, description="Rows in a step of sgd; 0 is all of them.")
    learning_rate: float | None = Field(default=None, gt=0, description="The first step size of sgd.")
    epochs: int | None = Field(default=None, ge=1, le=1_000_000, description="The most passes sgd makes.")

    @model_validator(mode="after")
    def _every_option_has_an_effect(self) -> Self:
        given = self.model_dump(exclude_defaults=True)
        for name, models in _TAKEN_BY.items():
            if name in given and self.model not in models:
                raise ValueError(f"{name} applies to {' and '.join(models)}, not to {self.model}")
        if self.solver == "sgd" and self.mode == "auto":
            raise ValueError("the solver sgd needs mode linear")
        for name in ("batch_size", "learning_rate", "epochs"):
            if name in given and self.solver != "sgd":
                raise ValueError(f"{name} needs the solver sgd")
        return self
