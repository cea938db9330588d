"""Every failure that a user can cause or must hear of.

    PlainscoreError
    ├── InvalidInput       422  a request, option or file is wrong
    │   └── ModelFileError      a model file cannot be used
    ├── Malformed          400  a body cannot be parsed at all
    ├── Unauthenticated    401
    ├── Forbidden          403
    ├── NotFound           404
    ├── Conflict           409  right in itself, but not in the present state
    ├── TooLarge           413  past a stated limit
    └── Unavailable        503  try again shortly

A message is one line that names the cause. The command line prints it; the API sends it as the
`detail` of a problem document, so it never holds a value from a scoring request.
"""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class FieldFault:
    field: str
    cause: str


class PlainscoreError(Exception):
    status = 500


class InvalidInput(PlainscoreError):
    status = 422

    def __init__(self, message: str, faults: Sequence[FieldFault] = ()) -> None:
        super().__init__(message)
        self.faults = tuple(faults)

    @classmethod
    def of(cls, *faults: FieldFault) -> InvalidInput:
        return cls("; ".join(f"{fault.field}: {fault.cause}" for fault in faults), faults)


class ModelFileError(InvalidInput):
    pass


class Malformed(PlainscoreError):
    status = 400


class Unauthenticated(PlainscoreError):
    status = 401


class Forbidden(PlainscoreError):
    status = 403


class NotFound(PlainscoreError):
    status = 404


class Conflict(PlainscoreError):
    status = 409


class TooLarge(PlainscoreError):
    status = 413


class Unavailable(PlainscoreError):
    status = 503
