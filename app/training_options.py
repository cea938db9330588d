"""The options of a training run, under the same names on the command line and over HTTP."""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from app.core.model import Unit
from app.core.provenance import ModelName


def _split(value: object) -> object:
    """A list may be typed as "a,b", or given as several such strings."""
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return value


Names = Annotated[tuple[str, ...], BeforeValidator(_split)]


class TrainingOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    model: ModelName
    target: str = Field(description="The column to predict.")
    mode: Literal["auto", "linear"] = Field("auto", description="Find curves and crosses, or fit lines.")
    positive: str | None = Field(None, description="The label that means fraud.")
    time: str | None = Field(None, description="The column that says when each order was placed.")
    unit: Unit = Field("days", description="The unit of a delivery's duration.")
    ignore: Names = Field((), description="Columns not to learn from.")
    categorical: Names = Field((), description="Columns to read as categories, even if they hold numbers.")
    weight: str | None = Field(None, description="The column of row weights.")
    text: str | None = Field(None, description="The column of messages, for the support model.")
