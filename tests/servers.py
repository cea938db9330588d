"""Real servers on loopback for tests: in a thread of this process, or as `plainscore serve` itself."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import httpx
import uvicorn

from app.commands.serve import UVICORN_OPTIONS
from app.main import create_app
from app.settings import Settings

ADMIN_KEY = "key-of-the-tests"
PATIENCE = 120


def eventually(check, seconds=PATIENCE):
    """The first true result of `check`."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def plainscore(*arguments, env=None, cwd=None):
    """Run the command as a user would."""
    command = [sys.executable, "-m", "app", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | (env or {}), cwd=cwd)


class Client(httpx.Client):
    """Holds the admin key, unless it is given another."""

    def __init__(self, url, key=ADMIN_KEY):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        super().__init__(base_url=url, headers=headers, timeout=PATIENCE, trust_env=False)
        self.url, self.key = url, key

    def as_role(self, role):
        return Client(self.url, self.post("/keys", json={"name": role, "role": role}).json()["key"])

    def is_ready(self):
        with suppress(httpx.TransportError):
            return self.get("/health/ready").status_code == 200
        return False


@contextmanager
def in_thread(settings: Settings):
    """A client of a server in this process. `client.runtime` reaches the server's database."""
    app = create_app(settings)
    server = uvicorn.Server(uvicorn.Config(app, **UVICORN_OPTIONS))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener.dup()],), daemon=True)
        thread.start()
        try:
            eventually(lambda: server.started or not thread.is_alive())
            assert server.started, "the server did not start"
            with Client(url) as client:
                client.runtime, client.settings = app.runtime, settings
                yield client
        finally:
            server.should_exit = True
            thread.join()


@dataclass
class Served:
    process: subprocess.Popen
    client: Client
    log_path: object

    def kill(self):
        """SIGKILL, for the server and all its workers."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def log(self):
        return self.log_path.read_text()


@contextmanager
def as_process(settings: Settings, wait=True, **popen):
    """`plainscore serve` with these settings, on a free port."""
    port = free_port()
    log_path = settings.data_dir.parent / f"serve-{port}.log"
    command = [sys.executable, "-m", "app", "serve", "--port", str(port)]
    with log_path.open("w") as log:
        environment = os.environ | settings.environment()
        process = subprocess.Popen(
            command, env=environment, stdout=log, stderr=log, start_new_session=True, **popen
        )
    with Client(f"http://127.0.0.1:{port}") as client:
        served = Served(process, client, log_path)
        try:
            if wait:
                eventually(lambda: process.poll() is not None or client.is_ready())
                assert process.poll() is None, served.log()
            yield served
        finally:
            served.kill()
