"""Model versions as a process holds them, ready to answer."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypedDict, cast

from sqlalchemy import Connection

from app.core.explanation import Explainer
from app.core.model import Model
from app.core.provenance import ModelName
from app.core.router import Router
from app.errors import Unavailable
from app.services.runtime import Followed
from app.storage import pointers, registry


class ModelStamp(TypedDict):
    name: ModelName
    version: int
    demo: bool


@dataclass(frozen=True, eq=False)
class Deployed[M: (Model, Router)]:
    version: int
    model: M

    @cached_property
    def stamp(self) -> ModelStamp:
        return {"name": self.model.name, "version": self.version, "demo": self.model.provenance.demo}

    @cached_property
    def explainer(self) -> Explainer:
        model: Any = self.model
        return Explainer(model)


def _active(name: ModelName) -> Followed[Deployed[Any]]:
    def load(connection: Connection, version: int) -> Deployed[Any]:
        if version == pointers.NONE:
            raise Unavailable(f"No {name} model is active.")
        return Deployed(version, cast(Any, registry.load(connection, name, version)))

    return Followed(registry.active_pointer(name), load)


def _shadow(name: ModelName) -> Followed[Deployed[Model] | None]:
    def load(connection: Connection, version: int) -> Deployed[Model] | None:
        return None if version == pointers.NONE else ACTIVE[name].load(connection, version)

    return Followed(registry.shadow_pointer(name), load)


FRAUD: Followed[Deployed[Model]] = _active("fraud")
DELIVERY: Followed[Deployed[Model]] = _active("delivery")
SUPPORT: Followed[Deployed[Router]] = _active("support")
ACTIVE: dict[str, Followed[Deployed[Any]]] = {"fraud": FRAUD, "delivery": DELIVERY, "support": SUPPORT}
SHADOW = {"fraud": _shadow("fraud"), "delivery": _shadow("delivery")}
