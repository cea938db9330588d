"""Makes an installation ready: its schema, its first key and its models. Safe to repeat, and to race."""

import logging
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from app.core.provenance import MODEL_NAMES
from app.errors import InvalidInput, ModelFileError
from app.logs import log
from app.settings import SHIPPED_MODELS, Settings
from app.storage import keys, model_files, pointers, registry
from app.storage.database import Database, lock_administration
from app.storage.schema import migrate

KEY_FILE = "admin.key"
_FROM_SETTINGS = "PLAINSCORE_ADMIN_KEY"
_FROM_FOLDER = "models folder"


def prepare(settings: Settings, database: Database) -> None:
    if not settings.models_dir.is_dir():
        raise InvalidInput(f"The models folder {settings.models_dir} does not exist.")
    migrate(database)
    for name in MODEL_NAMES:
        _load_model(database, name, settings.models_dir / f"{name}.joblib")
    if settings.admin_key is None:
        _make_first_key(database, settings.data_dir / KEY_FILE)
    else:
        _set_first_key(database, settings.admin_key.get_secret_value().strip())


def _make_first_key(database: Database, path: Path) -> None:
    with database.write() as connection:
        lock_administration(connection)
        if any(caller.role == "admin" for caller in keys.callers(connection).values()):
            return
        new = keys.create(connection, "admin", "admin", "first start")
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
            file.write(f"{new.key}\n")


def _set_first_key(database: Database, key: str) -> None:
    """Changing the setting revokes the key that it named before. A revoked key stays revoked."""
    with database.write() as connection:
        lock_administration(connection)
        if keys.is_known(connection, key):
            if keys.hash_of(key.encode()) not in keys.callers(connection):
                log("PLAINSCORE_ADMIN_KEY names a revoked key; set a new one", logging.WARNING)
            return
        earlier = [old.id for old in keys.summaries(connection) if old.created_by == _FROM_SETTINGS]
        keys.create(connection, "admin", "admin", _FROM_SETTINGS, key)
        for key_id in earlier:
            keys.revoke(connection, key_id, _FROM_SETTINGS)


def _load_model(database: Database, name: str, path: Path) -> None:
    with database.read() as connection:
        place_is_empty = pointers.read(connection, registry.active_pointer(name)) == pointers.NONE
    if not path.exists():
        if place_is_empty:
            _register(database, name, SHIPPED_MODELS / path.name)
        return
    try:
        _register(database, name, path)
    except ModelFileError as error:
        if place_is_empty:
            raise
        log("model file refused; the active version stays", logging.ERROR, model=name, cause=str(error))


def _register(database: Database, name: str, path: Path) -> None:
    source = path.read_bytes()
    with database.read() as connection:
        if registry.has_seen(connection, name, source):
            return
    content = source if model_files.is_ours(source) or not source else _converted(path, name)
    model = model_files.decode(content, str(path))
    if model.name != name:
        raise ModelFileError(f"{path} holds a {model.name} model, not a {name} model")
    with database.write() as connection:
        lock_administration(connection)
        place_is_taken = pointers.read(connection, registry.active_pointer(name)) != pointers.NONE
        if registry.has_seen(connection, name, source) or (model.provenance.demo and place_is_taken):
            return
        version = registry.add(connection, model, content, _FROM_FOLDER, source)
        registry.activate(connection, name, version, _FROM_FOLDER)
    log("model loaded", model=name, version=version, demo=model.provenance.demo)


def _converted(path: Path, name: str) -> bytes:
    """Another process converts a scikit-learn file, so that this one never imports that library."""
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / path.name
        command = [
            sys.executable,
            "-P",
            "-m",
            "app",
            "import",
            str(path.resolve()),
            "--as",
            name,
            "--out",
            str(out),
        ]
        run = subprocess.run(command, capture_output=True, text=True, check=False)
        if run.returncode:
            cause = run.stderr.strip().rpartition("\n")[2].removeprefix("Error: ")
            raise ModelFileError(cause if path.name in cause else f"{path}: {cause}")
        return out.read_bytes()
