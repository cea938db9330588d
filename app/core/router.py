"""The support model: softmax regression over a message's words."""

from dataclasses import dataclass
from typing import Literal

from app.core.provenance import Provenance
from app.core.stored import stored


@stored("router")
@dataclass(frozen=True, eq=False)
class Router:
    provenance: Provenance
    name: Literal["support"] = "support"
