"""Model files: a joblib dump of plain values and NumPy arrays, under a format version."""

import io
import os
from pathlib import Path

from app.core.model import Model
from app.core.router import Router
from app.core.stored import from_plain, to_plain
from app.errors import ModelFileError

FORMAT = "plainscore"
FORMAT_VERSION = 1

AnyModel = Model | Router


def encode(model: AnyModel) -> bytes:
    import joblib

    buffer = io.BytesIO()
    joblib.dump({"format": FORMAT, "format_version": FORMAT_VERSION, "model": to_plain(model)}, buffer)
    return buffer.getvalue()


def is_ours(content: bytes) -> bool:
    """Tells our files from other joblib files without unpickling, which would import their classes."""
    return FORMAT.encode() in content[:64]


def decode(content: bytes, label: str) -> AnyModel:
    """Unpickling can run code: `content` must come from the operator's disk or the registry."""
    import joblib

    if not content:
        raise ModelFileError(f"{label} is empty")
    try:
        document = joblib.load(io.BytesIO(content))
    except Exception as error:  # A broken pickle can raise anything.
        raise ModelFileError(f"{label} is cut short, damaged or not a joblib file") from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ModelFileError(
            f"{label} is not a Plainscore model; `plainscore import` converts scikit-learn's"
        )
    if document.get("format_version") != FORMAT_VERSION:
        raise ModelFileError(
            f"{label} has format version {document.get('format_version')}, "
            f"and this release reads version {FORMAT_VERSION}: upgrade Plainscore"
        )
    try:
        model = from_plain(document["model"])
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise ModelFileError(f"{label} is damaged: {error}") from error
    if not isinstance(model, AnyModel):
        raise ModelFileError(f"{label} is damaged: it holds no model")
    return model


def load(path: Path) -> AnyModel:
    return decode(path.read_bytes(), str(path))


def save(model: AnyModel, path: Path) -> None:
    """A reader sees the old file or the new one, never a part."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_bytes(encode(model))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
