"""What each role's keys may do."""

from dataclasses import dataclass
from typing import Literal, get_args

Role = Literal["checkout", "ops", "compliance", "admin"]
Permission = Literal[
    "score",
    "report_outcomes",
    "try",
    "read_models",
    "read_decisions",
    "monitor",
    "review",
    "train",
    "set_policy",
    "audit",
    "erase",
    "manage_keys",
]

_STAFF: frozenset[Permission] = frozenset({"try", "read_models", "read_decisions", "monitor"})
PERMISSIONS: dict[Role, frozenset[Permission]] = {
    "checkout": frozenset({"score", "report_outcomes"}),
    "ops": _STAFF.union(("report_outcomes", "review", "train", "set_policy")),
    "compliance": _STAFF.union(("audit", "erase")),
    "admin": frozenset(get_args(Permission)),
}


@dataclass(frozen=True)
class Caller:
    key_id: str
    name: str
    role: Role

    @property
    def actor(self) -> str:
        """How the record names this caller."""
        return f"{self.name} (key {self.key_id})"
