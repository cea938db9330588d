"""Where a model came from. Every kind of model carries this."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from app.core.stored import stored

ModelName = Literal["fraud", "delivery", "support"]
MODEL_NAMES: tuple[ModelName, ...] = ("fraud", "delivery", "support")


@stored("provenance")
@dataclass(frozen=True, eq=False)
class Provenance:
    mode: Literal["auto", "linear", "imported"]
    target: str
    rows: int
    demo: bool = False
    # The training report, as JSON values.
    report: dict[str, Any] = field(default_factory=dict)
    # Sorted hashes of the training rows, so that a later comparison can avoid those rows. A large
    # table keeps only the hashes up to `hash_ceiling`. None where the rows are unknown.
    row_hashes: NDArray[np.uint32] | None = None
    hash_ceiling: int = 2**32 - 1
