"""How far real deliveries fall from their estimates."""

from dataclasses import dataclass

from app.core.stored import stored


@stored("calibration")
@dataclass(frozen=True, eq=False)
class Calibration:
    parcels: int
