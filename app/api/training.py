"""POST /train, from inline rows, an upload or the record, and its jobs."""

import asyncio
import re
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

import orjson
from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import Field, model_validator
from starlette.datastructures import UploadFile

from app.api.access import TheCaller, TheRuntime, allow
from app.errors import FieldFault, InvalidInput, Malformed
from app.read_options import ReadOptions
from app.services.activation import Activate
from app.services.faults import checked
from app.services.job_process import DATA, Orders
from app.services.training_jobs import TrainingJobs
from app.storage import jobs
from app.training_options import TrainingOptions

router = APIRouter(prefix="/train", tags=["training"], dependencies=[allow("train")])


_EXAMPLE = {
    "model": "delivery",
    "target": "days",
    "mode": "linear",
    "activate": "never",
    "rows": [{"distance_km": km, "days": days} for km, days in [(100, 2), (200, 3), (300, 5), (400, 6)]],
}


class TrainRequest(TrainingOptions):
    activate: Activate = Field("if_better", description="When the new version goes live.")
    source: Literal["record"] | None = Field(None, description="Train on recorded orders and their outcomes.")
    rows: list[dict[str, Any]] | None = Field(None, description="The rows to train on, if no file is sent.")

    @model_validator(mode="before")
    @classmethod
    def _record_has_its_own_target(cls, fields: Any) -> Any:
        return (
            {"target": "outcome", **fields} if isinstance(fields, dict) and fields.get("source") else fields
        )


def _body(form: dict[str, Any], **others: Any) -> dict[str, Any]:
    file = {
        "type": "object",
        "properties": {"file": {"type": "string", "format": "binary"}},
        "required": ["file"],
    }
    return {
        "requestBody": {
            "required": True,
            "content": {**others, "multipart/form-data": {"schema": {"allOf": [file, form]}}},
        }
    }


_REQUEST = {"$ref": "#/components/schemas/TrainRequest"}
_TRAIN_BODY = _body(_REQUEST, **{"application/json": {"schema": _REQUEST, "example": _EXAMPLE}})


async def _jobs(request: Request) -> TrainingJobs:
    training: TrainingJobs = request.app.state.training
    return training


TheJobs = Annotated[TrainingJobs, Depends(_jobs)]


@router.post("", status_code=202, responses={200: {"model": jobs.Job}}, openapi_extra=_TRAIN_BODY)
async def train(
    request: Request, response: Response, training: TheJobs, caller: TheCaller, wait: bool = False
) -> jobs.Job:
    """Send JSON with `rows`, or a form with a `file`. With `wait`, the reply is the finished job."""
    async with _folder(training, keep=True) as folder:
        asked = checked(TrainRequest, await _receive(request, folder / DATA))
        if [asked.rows is not None, asked.source is not None, any((folder / DATA).iterdir())].count(
            True
        ) != 1:
            raise InvalidInput.of(FieldFault("rows", 'Send one of `rows`, a `file` or "source": "record"'))
        if asked.rows is not None:
            await asyncio.to_thread(_save_rows, asked.rows, folder / DATA / "rows")
        options = asked.model_dump(mode="json", exclude={"activate", "source", "rows"}, exclude_unset=True)
        orders = Orders(task="train_from_record" if asked.source else "train", options=options)
        job_id = await training.start(folder, orders, asked.activate, caller.actor)
    if wait:
        await training.finished(job_id)
        response.status_code = 200
    return await asyncio.to_thread(training.get, job_id)


@router.post("/preview", openapi_extra=_body({"type": "object"}))
async def preview(request: Request, training: TheJobs) -> dict[str, Any]:
    """The columns and types that training would find in a file."""
    async with _folder(training, keep=False) as folder:
        options = checked(ReadOptions, await _receive(request, folder / DATA))
        if not any((folder / DATA).iterdir()):
            raise InvalidInput.of(FieldFault("file", "Field required"))
        found: dict[str, Any] = await training.preview(
            folder, options.model_dump(mode="json", exclude_unset=True)
        )
        return found


@router.get("")
def recent_jobs(runtime: TheRuntime, limit: Annotated[int, Query(ge=1, le=200)] = 20) -> list[jobs.Job]:
    with runtime.database.read() as connection:
        return jobs.newest(connection, limit)


@router.get("/{job_id}")
def job(job_id: str, training: TheJobs) -> jobs.Job:
    return training.get(job_id)


@asynccontextmanager
async def _folder(training: TrainingJobs, keep: bool) -> AsyncIterator[Path]:
    """With `keep`, the folder passes to the job unless the request fails."""
    folder = await training.new_folder()
    try:
        yield folder
    except BaseException:
        keep = False
        raise
    finally:
        if not keep:
            shutil.rmtree(folder)


async def _receive(request: Request, data: Path) -> object:
    """The request's fields. Its files are saved in `data`."""
    if not request.headers.get("content-type", "").startswith("multipart/form-data"):
        try:
            return orjson.loads(await request.body())
        except orjson.JSONDecodeError as error:
            raise Malformed(f"The body is not valid JSON: {error}.") from None
    fields: dict[str, str] = {}
    async with request.form() as form:
        for name, part in form.multi_items():
            if isinstance(part, UploadFile):
                await asyncio.to_thread(_save_upload, part, data)
            elif part and name == "file":
                raise InvalidInput.of(
                    FieldFault("file", "Send a file, not text; in curl, -F file=@orders.csv")
                )
            elif part:
                fields[name] = f"{fields[name]},{part}" if name in fields else part
    return fields


def _save_upload(upload: UploadFile, data: Path) -> None:
    # The name is kept for messages, but only as far as it is safe in a path.
    path = data / (
        re.sub(r"[^\w.-]", "_", upload.filename or "", flags=re.ASCII)[-80:].lstrip("._") or "file"
    )
    if path.exists():
        path = path.with_name(f"{len(list(data.iterdir())) + 1}-{path.name}")
    with path.open("wb") as file:
        shutil.copyfileobj(upload.file, file)


def _save_rows(rows: list[dict[str, Any]], path: Path) -> None:
    if not rows:
        raise InvalidInput.of(FieldFault("rows", "There are no rows"))
    try:
        with path.open("wb") as file:
            file.writelines(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE) for row in rows)
    except orjson.JSONEncodeError:
        raise InvalidInput.of(FieldFault("rows", "A value is nested too deeply")) from None
