"""The process in which the service trains or previews a file. See `app.services.job_process`."""

import dataclasses
import os
import resource
import select
import sys
import threading
from pathlib import Path
from typing import Any

import orjson

from app.errors import PlainscoreError
from app.logs import log_failure, start_logging
from app.services.job_process import ACTIVE_MODEL, DATA, NEW_MODEL, ORDERS, Orders
from app.settings import Settings

# An upload may unpack to this many times the upload limit.
_MOST_EXPANSION = 10


def main(folder: Path) -> None:
    # Out of reach of the terminal's Ctrl-C. In a session of its own, Linux would ignore its niceness.
    os.setpgid(0, 0)
    settings = Settings()
    start_logging(settings.log_level)
    threading.Thread(target=_watch, args=(settings.job_megabytes,), daemon=True).start()
    try:
        _say(result=_work(settings, folder, Orders.model_validate_json((folder / ORDERS).read_bytes())))
    except PlainscoreError as error:
        _say(error=str(error).replace(f"{folder / DATA}{os.sep}", ""))
    except MemoryError:
        _say(error="The job ran out of memory.")
    except Exception as error:
        log_failure("training failed", error)
        _say(error=f"Training failed inside the service ({type(error).__name__}); the log says where.")


def _work(settings: Settings, folder: Path, orders: Orders) -> Any:
    from app.read_options import ReadOptions
    from app.services.training_rows import write_training_rows
    from app.storage import model_files
    from app.storage.database import Database
    from app.training.preview import preview
    from app.training.train import train
    from app.training_options import TrainingOptions

    paths, most_bytes = sorted((folder / DATA).iterdir()), _MOST_EXPANSION * settings.upload_megabytes * 2**20
    if orders.task == "preview":
        return dataclasses.asdict(preview(paths, ReadOptions(**orders.options), most_bytes))
    options = TrainingOptions(**orders.options)
    if orders.task == "train_from_record":
        _say(step="Reading the record", share=0.0)
        paths = [folder / DATA / "record"]
        options = write_training_rows(Database.of(settings), settings, options, paths[0])
        most_bytes = paths[0].stat().st_size
    active = model_files.load(folder / ACTIVE_MODEL)
    trained = train(
        paths, options, lambda step, share: _say(step=step, share=share), active, most_bytes=most_bytes
    )
    model_files.save(trained.model, folder / NEW_MODEL)
    return trained.comparison and {"activate": trained.comparison.better, "why": trained.comparison.why}


def _watch(megabytes: int) -> None:
    """End at once if the service has gone, or if the job has outgrown its memory."""
    unit = 2**20 if sys.platform == "darwin" else 2**10
    while not select.select([sys.stdin], [], [], 0.1)[0]:
        if resource.getrusage(resource.RUSAGE_SELF).ru_maxrss > megabytes * unit:
            _say(error=f"The job ran out of memory: the limit is {megabytes} MiB (PLAINSCORE_JOB_MEGABYTES).")
            break
    os._exit(1)


def _say(**message: Any) -> None:
    sys.stdout.buffer.write(
        orjson.dumps(message, option=orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY)
    )
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
