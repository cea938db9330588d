"""The same sums over chunks, taken on a Dask cluster. Rows travel once; after that, only sums."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from app.errors import InvalidInput, Unavailable
from app.training.examples import Examples, Sums
from app.training.spool import Spool, add_up, runs

if TYPE_CHECKING:
    from distributed import Client, Future

_PATIENCE_SECONDS = 10
_WAIT_FOR_A_WORKER_SECONDS = 60
_ATTEMPTS = 5


@contextmanager
def connect(address: str) -> Iterator[Client]:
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


def _sum_over(measure: Callable[[Examples], Sums], chunks: list[Examples]) -> Sums:
    return add_up(map(measure, chunks))


class ClusterChunks:
    """Each run of chunks lives on one worker. One that is lost with its worker is sent again."""

    def __init__(self, client: Client, chunks: Spool[Examples] | Sequence[Examples]) -> None:
        self._client, self._chunks, self._runs = client, chunks, runs(len(chunks))
        self._placed = [self._place(run) for run in range(len(self._runs))]

    def total(self, measure: Callable[[Examples], Sums]) -> Sums:
        # Taken off the queue as they are collected, so that the workers may forget each sum.
        pending = deque(self._submit(measure, run) for run in range(len(self._runs)))
        return add_up(self._collect(pending.popleft(), measure, run) for run in range(len(self._runs)))

    def _collect(self, future: Future[Sums] | None, measure: Callable[[Examples], Sums], run: int) -> Sums:
        from distributed import KilledWorker

        for _ in range(_ATTEMPTS):
            if future is not None:
                with suppress(CancelledError, KilledWorker):
                    return future.result()
            self._placed[run] = self._place(run)
            future = self._submit(measure, run)
        raise Unavailable(f"the cluster lost the same rows {_ATTEMPTS} times")

    def _submit(self, measure: Callable[[Examples], Sums], run: int) -> Future[Sums] | None:
        """None where the rows are no longer there."""
        rows = self._placed[run]
        if rows is None or rows.status != "finished":
            return None
        future: Future[Sums] = self._client.submit(_sum_over, measure, rows, pure=False)
        return future

    def _place(self, run: int) -> Future[Any] | None:
        rows = [self._chunks[index] for index in self._runs[run]]
        try:
            placed: list[Future[Any]] = self._client.scatter(  # type: ignore[no-untyped-call]
                [rows], hash=False, timeout=_WAIT_FOR_A_WORKER_SECONDS
            )
        except TimeoutError:
            raise Unavailable("the Dask cluster has no workers") from None
        except OSError:  # The chosen worker died as the rows were sent.
            return None
        return placed[0]
