"""What a verification has looked at, and what it has found wrong."""

from dataclasses import dataclass, field

from app.storage.records import public_id

MOST_LISTED = 100


@dataclass
class Findings:
    chains: int = 0
    events: int = 0
    models: int = 0
    recomputed: int = 0
    erased: int = 0
    expiries: int = 0
    # How many faults there are, and the first of them.
    fault_count: int = 0
    faults: list[str] = field(default_factory=list)

    def fault(self, sentence: str) -> None:
        self.fault_count += 1
        if len(self.faults) < MOST_LISTED:
            self.faults.append(sentence)

    def fault_in(self, record_id: int, predicate: str) -> None:
        self.fault(f"Record {public_id(record_id)} {predicate}.")
