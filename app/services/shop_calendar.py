"""The shop's delivery weekdays, holidays and cut-off: how they are stated, stored and followed."""

from dataclasses import dataclass
from datetime import date, datetime, time
from typing import Annotated, Literal, Self, get_args
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from sqlalchemy import Connection

from app.core import clock
from app.core.delivery_calendar import DeliveryCalendar
from app.errors import FieldFault, InvalidInput
from app.services.orders import ZoneName
from app.services.runtime import Followed, Runtime
from app.storage import calendars, pointers

Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_WEEKDAYS: tuple[Weekday, ...] = get_args(Weekday)
# A country's holidays are listed for this many years on either side of the day the calendar is set.
HOLIDAY_YEARS = 10


def _as_text(value: object) -> object:
    if not isinstance(value, str):  # Pydantic would read 14 as seconds.
        raise ValueError("Input should be text, such as 14:00 for a time or 2027-12-25 for a date")
    return value


def _without_offset(value: time) -> time:
    if value.tzinfo is not None:
        raise ValueError("Input should have no offset: give the zone in time_zone")
    return value


ClockTime = Annotated[time, BeforeValidator(_as_text), AfterValidator(_without_offset)]


class CalendarRules(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        json_schema_extra={"examples": [{"weekdays": [*_WEEKDAYS[:6]], "country": "IN", "cut_off": "14:00"}]},
    )

    weekdays: tuple[Annotated[Weekday, BeforeValidator(lambda day: str(day).lower())], ...] = Field(
        default=_WEEKDAYS, min_length=1, max_length=7, description="The days on which parcels arrive."
    )
    holidays: tuple[
        Annotated[date, BeforeValidator(_as_text), Field(ge=date(1970, 1, 1), lt=date(3000, 1, 1))], ...
    ] = Field(default=(), max_length=5_000, description="Dates on which nothing arrives.")
    country: str | None = Field(
        default=None, pattern="^[A-Z]{2,3}$", description="An ISO 3166 code: adds its public holidays."
    )
    subdivision: str | None = Field(default=None, max_length=60, description="A state or province of it.")
    opens_at: ClockTime | None = Field(default=None, description="An earlier order waits until this time.")
    cut_off: ClockTime | None = Field(default=None, description="A later order waits for the next day.")
    time_zone: ZoneName | None = Field(default=None, description="Of those two times. By default the shop's.")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.subdivision and not self.country:
            raise ValueError("A subdivision needs its country")
        if self.opens_at and self.cut_off and self.opens_at >= self.cut_off:
            raise ValueError("opens_at should come before cut_off")
        return self


class CalendarSummary(BaseModel):
    version: int
    created_at: datetime | None = None
    created_by: str | None = None
    rules: CalendarRules = CalendarRules()
    public_holidays: list[date] = []


@dataclass(frozen=True)
class CalendarVersion:
    version: int
    calendar: DeliveryCalendar


def describe(connection: Connection, version: int) -> CalendarSummary:
    """Version 0 is a new service's: every day is a delivery day."""
    if version == pointers.NONE:
        return CalendarSummary(version=version)
    stored = calendars.load(connection, version)
    return CalendarSummary.model_validate(vars(stored) | {"created_at": clock.to_datetime(stored.created_at)})


def _load(connection: Connection, version: int) -> CalendarVersion:
    summary = describe(connection, version)
    rules = summary.rules
    calendar = DeliveryCalendar(
        weekdays=frozenset(map(_WEEKDAYS.index, rules.weekdays)),
        holidays=frozenset((*rules.holidays, *summary.public_holidays)),
        opens_at=rules.opens_at,
        cut_off=rules.cut_off,
        zone=ZoneInfo(rules.time_zone or "UTC"),
    )
    return CalendarVersion(version, calendar)


CALENDAR = Followed(calendars.POINTER, _load)


def show_calendar(runtime: Runtime, version: int | None) -> CalendarSummary:
    with runtime.database.read() as connection:
        return describe(
            connection, pointers.read(connection, calendars.POINTER) if version is None else version
        )


def set_calendar(runtime: Runtime, rules: CalendarRules, actor: str) -> CalendarSummary:
    stated = rules.model_dump(mode="json") | {"time_zone": rules.time_zone or runtime.settings.time_zone.key}
    public_holidays = _public_holidays(rules.country, rules.subdivision) if rules.country else []
    with runtime.changing() as connection:
        return describe(connection, calendars.add(connection, stated, public_holidays, actor))


def _public_holidays(country: str, subdivision: str | None) -> list[str]:
    import holidays

    year = clock.to_datetime(clock.now()).year
    try:
        days = holidays.country_holidays(
            country, subdivision, range(year - HOLIDAY_YEARS, year + HOLIDAY_YEARS + 1)
        )
    except NotImplementedError:
        field = "subdivision" if subdivision and country in holidays.list_supported_countries() else "country"
        raise InvalidInput.of(FieldFault(field, "No list of public holidays is known for it")) from None
    return sorted(day.isoformat() for day in days)
