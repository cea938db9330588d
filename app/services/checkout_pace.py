"""Whether anyone is waiting on this worker for single scores, so that batches and exports should give way."""

from app.core import clock

# Orders have stopped after a silence of this many of their usual gaps, within these bounds.
_GAPS, _SHORTEST_SILENCE, _LONGEST_SILENCE = 20, clock.SECOND // 10, 5 * clock.SECOND


class CheckoutPace:
    def __init__(self) -> None:
        self._last_order_at = 0
        # A sum of the gaps between orders that forgets the older, and so holds about _GAPS of them.
        self._gaps = 0

    def order_came(self) -> int:
        """The time now."""
        now = clock.now()
        self._gaps += min(now - self._last_order_at, _LONGEST_SILENCE) - self._gaps // _GAPS
        self._last_order_at = now
        return now

    def had_order_since(self, instant: int) -> bool:
        return self._last_order_at > instant

    def has_orders(self) -> bool:
        return self.had_order_since(clock.now() - min(max(self._gaps, _SHORTEST_SILENCE), _LONGEST_SILENCE))
