"""Finds the files that a user means, and tells each one's format from its content."""

import glob
import gzip
import re
import zlib
from collections.abc import Iterable
from pathlib import Path

from app.errors import InvalidInput
from app.read_options import ReadOptions
from app.training.tables.delimited import Delimited
from app.training.tables.json_lines import JsonLines
from app.training.tables.parquet import Parquet
from app.training.tables.source import GZIP_MAGIC, Source

_OPENING_BYTES = 256
_JSON_OBJECT = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*["}]')
_UNREAD = {
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Excel file: save it as xlsx or CSV",
    rb"(?:\xef\xbb\xbf)?\s*\[\s*\{": "a JSON array: write one object a line (JSON Lines)",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf": "packed with something other than gzip: unpack it",
    rb"%PDF-|\x89PNG|\xff\xd8\xff|(?i:\s*<(?:!doctype|html|\?xml))": "not CSV, JSON Lines, Parquet or xlsx",
}


def find_files(paths: Iterable[Path]) -> list[Path]:
    """Folders and patterns give their files in order of name. A file that is named twice counts once."""
    files: dict[Path, Path] = {}
    for path in paths:
        if path.is_dir():
            # Spark and its kin leave markers such as _SUCCESS beside their parts.
            found = [file for file in path.iterdir() if not file.name.startswith((".", "_"))]
        else:
            found = [path] if path.exists() else list(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
        found = sorted(filter(Path.is_file, found))
        if not found:
            cause = (
                "holds no files"
                if path.is_dir()
                else "is not a regular file"
                if path.exists()
                else "does not exist"
            )
            raise InvalidInput(f"{path} {cause}")
        files |= {file.resolve(): file for file in found}
    if not files:
        raise InvalidInput("no file was given")
    return list(files.values())


def open_source(path: Path, options: ReadOptions, most_bytes: int | None) -> Source:
    opening = _opening(path)
    for pattern, cause in _UNREAD.items():
        if re.match(pattern, opening):
            raise InvalidInput(f"{path.name} is {cause}")
    if opening.startswith(b"PK\x03\x04"):
        from app.training.tables.workbook import Workbook

        return Workbook(path, options, most_bytes)
    if re.match(rb"PAR1[\x00-\x1f]", opening):
        return Parquet(path, options, most_bytes)
    return (JsonLines if _JSON_OBJECT.match(opening) else Delimited)(path, options, most_bytes)


def _opening(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            packed = file.peek(2).startswith(GZIP_MAGIC)
            return (gzip.GzipFile(fileobj=file) if packed else file).read(_OPENING_BYTES)
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or "the gzip file is cut short or damaged"
        raise InvalidInput(f"{path.name}: {cause}") from None
