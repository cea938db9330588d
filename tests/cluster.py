"""A PostgreSQL server of one's own, in a temporary folder, that may be stopped and started at will."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.servers import free_port

BINARIES = "PLAINSCORE_TEST_POSTGRESQL_BIN"


class Cluster:
    def __init__(self, binaries, folder):
        self._binaries, self._folder, self._port = Path(binaries), Path(folder), free_port()
        self.url = f"postgresql://postgres@127.0.0.1:{self._port}/postgres"
        self.running = False
        # PostgreSQL refuses to run as root.
        self._user = "postgres" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(folder, self._user)
        self._run(
            "initdb", "--no-sync", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--no-locale"
        )

    def start(self):
        options = f"-h 127.0.0.1 -p {self._port} -k {self._folder}"
        self._run("pg_ctl", "start", "--log", self._folder / "log", "--options", options)
        self.running = True

    def stop(self, mode="fast"):
        """The mode `immediate` is a crash: the next start has to recover from the log."""
        self._run("pg_ctl", "stop", "--mode", mode)
        self.running = False

    def _run(self, program, *arguments):
        command = [self._binaries / program, "--pgdata", self._folder / "data", *arguments]
        subprocess.run(command, user=self._user, cwd=self._folder, stdout=subprocess.DEVNULL, check=True)


@contextmanager
def own_cluster(binaries):
    with tempfile.TemporaryDirectory(prefix="postgresql-") as folder:
        cluster = Cluster(binaries, folder)
        cluster.start()
        try:
            yield cluster
        finally:
            if cluster.running:
                cluster.stop("immediate")
