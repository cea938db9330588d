"""Starts a server on one core, and loads it with wrk from the other. Everything stays on loopback."""

import json
import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import psutil

KEY = secrets.token_urlsafe()
HEADERS = {"Authorization": f"Bearer {KEY}", "Content-Type": "application/json"}
# In a body, these become a new order id, and one of 100,000 customers, in every request.
NEW_ID, SOME_CUSTOMER = "<order>", "<customer>"

_SCRIPT = Path(__file__).with_name("load.lua")
_SERVER_CORE, _LOAD_CORE = "0", "1"
_PATIENCE = 120
# wrk leaves with requests under way, and the server works on: they must not count against the next case.
_SETTLING = 0.5


@dataclass(frozen=True)
class Server:
    url: str
    process: subprocess.Popen[bytes]
    ready_seconds: float

    def mebibytes(self) -> float:
        root = psutil.Process(self.process.pid)
        return sum(each.memory_info().rss for each in (root, *root.children(recursive=True))) / 2**20

    def client(self) -> httpx.Client:
        return httpx.Client(base_url=self.url, headers=HEADERS, timeout=_PATIENCE, trust_env=False)


@dataclass(frozen=True)
class Load:
    per_second: float
    p50_ms: float
    p99_ms: float

    def of_slow_requests(self, connections: int) -> float:
        """Requests a second, from how long one takes: too few batches end within a run to be counted."""
        return connections * 1000 / self.p50_ms


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def serving(command: Sequence[object], port: int, ready: str, env: Mapping[str, str]) -> Iterator[Server]:
    pinned = ["taskset", "-c", _SERVER_CORE, *map(str, command)]
    url = f"http://127.0.0.1:{port}"
    with tempfile.TemporaryFile("w+") as log, httpx.Client(trust_env=False) as client:
        began = time.perf_counter()
        process = subprocess.Popen(
            pinned, env={**os.environ, **env}, stdout=log, stderr=log, start_new_session=True
        )
        try:
            while not _answers(client, url + ready):
                if process.poll() is not None or time.perf_counter() - began > _PATIENCE:
                    log.seek(0)
                    raise SystemExit(f"{pinned} did not start:\n{log.read()}")
                time.sleep(0.02)
            yield Server(url, process, time.perf_counter() - began)
        finally:
            with suppress(psutil.NoSuchProcess):
                for child in psutil.Process(process.pid).children(recursive=True):
                    child.kill()
            process.send_signal(signal.SIGKILL)
            process.wait()


@contextmanager
def plainscore(data_dir: Path, models_dir: Path | None = None, **env: str) -> Iterator[Server]:
    """Plainscore with its default settings."""
    port = free_port()
    command = [sys.executable, "-m", "app", "serve", "--port", port, "--data-dir", data_dir]
    command += ["--models-dir", models_dir] if models_dir else []
    with serving(command, port, "/health/ready", {"PLAINSCORE_ADMIN_KEY": KEY, **env}) as server:
        yield server


def wrk(url: str, bodies: Sequence[object], connections: int, seconds: int) -> Load:
    """POST `bodies` in turn. Any reply but a 2xx ends the benchmark."""
    with tempfile.NamedTemporaryFile("w") as file:
        file.writelines(json.dumps(body, separators=(",", ":")) + "\n" for body in bodies)
        file.flush()
        command = [
            "taskset",
            "-c",
            _LOAD_CORE,
            "wrk",
            "-t1",
            f"-c{connections}",
            f"-d{seconds}s",
            "--timeout=30s",
        ]
        command += [f"-H{name}: {value}" for name, value in HEADERS.items()]
        command += ["-s", str(_SCRIPT), url, "--", file.name, secrets.token_hex(4)]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    time.sleep(_SETTLING)
    *figures, errors = map(float, output.splitlines()[-1].split())
    if errors:
        raise SystemExit(f"{url} failed {errors:.0f} requests:\n{output}")
    return Load(*figures)


def _answers(client: httpx.Client, url: str) -> bool:
    with suppress(httpx.TransportError):
        return client.get(url).is_success
    return False
