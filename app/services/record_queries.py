"""The filters and cursors of the record's lists, the same over HTTP and on the command line."""

from datetime import tzinfo
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

from app.core.policy import Decision
from app.services.orders import Identifier, Moment, instant_of
from app.storage.records import public_id
from app.storage.search import ANSWERS, Place, Search

MOST_A_PAGE = 500

_DATE_OR_TIME = "A date or an ISO 8601 time. Without an offset, it is in the shop's time zone."
_PEOPLE = ("order_id", "customer_id")


class Paging(BaseModel):
    model_config = ConfigDict(extra="forbid")

    cursor: Annotated[str, Field(pattern=r"^(0[0-9a-f]{15}[0-7][0-9a-f]{15})$")] | None = Field(
        None, description="The `next_cursor` of the page before."
    )
    limit: int = Field(50, ge=1, le=MOST_A_PAGE)

    @property
    def after(self) -> Place | None:
        return Place(int(self.cursor[:16], 16), int(self.cursor[16:], 16)) if self.cursor else None


def cursor_of(place: Place | None) -> str | None:
    return "".join(map(public_id, place)) if place else None


class Period(BaseModel):
    model_config = ConfigDict(extra="forbid")

    since: Moment | None = Field(None, description=f"Recorded at or after this. {_DATE_OR_TIME}")
    until: Moment | None = Field(None, description=f"Recorded before this. {_DATE_OR_TIME}")

    def instants(self, shop_zone: tzinfo) -> tuple[int, int]:
        since = instant_of(self.since, shop_zone) if self.since else Search.since
        return since, instant_of(self.until, shop_zone) if self.until else Search.until


class Filters(Period):
    order_id: Identifier | None = Field(None, description="Only this order's records.")
    customer_id: Identifier | None = Field(None, description="Only this customer's records.")
    kind: Literal["fraud", "delivery"] | None = Field(
        None, description="Only decisions, or only predictions."
    )
    decision: Decision | None = Field(None, description="Only orders that were decided so.")

    @model_validator(mode="before")
    @classmethod
    def _without_blank(cls, given: dict[str, object]) -> dict[str, object]:
        """A form may leave one of the two blank, but a blank alone must not stand for everyone."""
        if any(map(given.get, _PEOPLE)):
            return {name: value for name, value in given.items() if value or name not in _PEOPLE}
        return given

    def search(self, shop_zone: tzinfo) -> Search:
        kinds = (self.kind,) if self.kind else ANSWERS
        return Search(kinds, self.order_id, self.customer_id, self.decision, *self.instants(shop_zone))
