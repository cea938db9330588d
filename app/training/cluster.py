"""The same sums over chunks, taken on a Dask cluster. Rows travel once; after that, only sums."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from app.errors import InvalidInput, Unavailable
from app.training.examples import Examples, Sums
from app.training.spool import Spool, add_up

if TYPE_CHECKING:
    from distributed import Client, Future

_PATIENCE_SECONDS = 10
_WAIT_FOR_A_WORKER_SECONDS = 60
_ATTEMPTS = 5


@contextmanager
def connect(address: str) -> Iterator["Client"]:
    try:
        from distributed import Client
    except ImportError:
        raise InvalidInput("--scheduler needs Dask: pip install 'plainscore[dask]'") from None
    try:
        client = Client(address, timeout=_PATIENCE_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise Unavailable(f"no Dask scheduler answers at {address}") from error
    with client:
        yield client


class ClusterChunks:
    """Each chunk lives on one worker. One that is lost with its worker is sent again from `chunks`."""

    def __init__(self, client: "Client", chunks: Spool[Examples] | Sequence[Examples]) -> None:
        self._client, self._chunks = client, chunks
        self._placed = [self._place(index) for index in range(len(chunks))]

    def total(self, measure: Callable[[Examples], Sums]) -> Sums:
        return add_up(self._sums(measure))

    def _sums(self, measure: Callable[[Examples], Sums]) -> Iterator[Sums]:
        pending = deque(self._submit(measure, index) for index in range(len(self._placed)))
        for index in range(len(pending)):
            yield self._collect(pending.popleft(), measure, index)

    def _collect(self, future: "Future[Any] | None", measure: Callable[[Examples], Sums], index: int) -> Sums:
        from distributed import KilledWorker

        for _ in range(_ATTEMPTS):
            try:
                if future is not None:
                    sums: Sums = future.result()
                    return sums
            except (CancelledError, KilledWorker):
                pass
            self._placed[index] = self._place(index)
            future = self._submit(measure, index)
        raise Unavailable(f"the cluster lost the same chunk of rows {_ATTEMPTS} times")

    def _submit(self, measure: Callable[[Examples], Sums], index: int) -> "Future[Any] | None":
        chunk = self._placed[index]
        if chunk is None or chunk.status != "finished":
            return None
        future: Future[Any] = self._client.submit(measure, chunk, pure=False)
        return future

    def _place(self, index: int) -> "Future[Any] | None":
        try:
            [chunk] = self._client.scatter(  # type: ignore[no-untyped-call]
                [self._chunks[index]], hash=False, timeout=_WAIT_FOR_A_WORKER_SECONDS
            )
        except TimeoutError:
            raise Unavailable("the Dask cluster has no workers") from None
        except OSError:  # The chosen worker died as the rows were sent.
            return None
        placed: Future[Any] = chunk
        return placed
