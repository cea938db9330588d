"""Settles what a file cannot say of itself. Most files need none of these options."""

import codecs
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from app.core.clock import is_zone


class ReadOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    separator: str | None = Field(
        default=None, min_length=1, max_length=1, description="The character between cells, or 'tab'."
    )
    decimal: Literal["point", "comma"] | None = Field(
        default=None, description="The decimal mark, where 1,250 or 1.250 could be read two ways."
    )
    date_order: Literal["dmy", "mdy", "ymd"] | None = Field(
        default=None, description="The order of day, month and year, where 03/04/2026 could be read two ways."
    )
    time_zone: str | None = Field(
        default=None, description="The shop's IANA time zone, in which the file's times are read."
    )
    encoding: str = Field(default="utf-8", description="The encoding of a text file, such as cp1252.")
    header_line: int | None = Field(
        default=None, ge=1, le=10_000, description="The line that holds the column names."
    )
    sheet: str | None = Field(default=None, description="The sheet of a workbook to read.")

    @field_validator("separator", mode="before")
    @classmethod
    def _one_plain_character(cls, value: object) -> object:
        if isinstance(value, str) and (not value.isascii() or value in ('"', "\n", "\r")):
            raise ValueError("must be one ASCII character other than a quote or a line end")
        return "\t" if value in ("tab", "\\t") else value

    @field_validator("time_zone")
    @classmethod
    def _known_zone(cls, name: str | None) -> str | None:
        if name and not is_zone(name):
            raise ValueError("is not an IANA time zone, such as Asia/Kolkata")
        return name

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            "".encode(name)  # Refuses codecs that are not text encodings, such as zlib.
        except LookupError, ValueError:
            raise ValueError("is not a known encoding, such as utf-8, cp1252 or utf-16") from None
        return codecs.lookup(name).name
