"""Stand-ins for `queue.PriorityQueue` and `asyncio.PriorityQueue` on `(priority, item)` pairs.

Each keeps the caller's own pair as the item of a `Queue`. That counts what it admits, so a put
needs no count of its own for `join`.
"""

import abc
import queue
import sys
import threading
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from sbpq._native import Closed, Queue

if TYPE_CHECKING:
    import asyncio

_Pair = TypeVar("_Pair", bound=tuple[Any, Any])


def _asyncio() -> Any:
    """Loaded late, since it loads slowly."""
    import asyncio

    return asyncio


class _Pairs(abc.ABC, Generic[_Pair]):
    def __init__(self, maxsize: int = 0) -> None:
        self._maxsize = maxsize
        self._queue: Queue[_Pair] = Queue(maxsize if maxsize > 0 else None)

    @property
    def maxsize(self) -> int:
        """The most items that it holds. 0 or less is no limit."""
        return self._maxsize

    @property
    def unfinished_tasks(self) -> int:
        """How many items were put that `task_done` has not yet followed."""
        return self._queue._finish_tasks(0) or 0

    def qsize(self) -> int:
        return len(self._queue)

    def empty(self) -> bool:
        return not self._queue

    def full(self) -> bool:
        return 0 < self._maxsize <= len(self._queue)

    def task_done(self) -> None:
        if left := self._queue._finish_tasks(1):
            return
        if left is None:
            raise ValueError("task_done() called too many times")
        self._release_joiners()

    if sys.version_info >= (3, 13):

        def shutdown(self, immediate: bool = False) -> None:
            self._queue.close()
            if immediate:
                dropped = len(self._queue.pop_many())
                if not self._queue._finish_tasks(min(dropped, self.unfinished_tasks)):
                    self._release_joiners()

    @abc.abstractmethod
    def _release_joiners(self) -> None: ...


class PriorityQueue(_Pairs[_Pair]):
    """`queue.PriorityQueue` for `(priority, item)` pairs. Ties are first in, first out."""

    def __init__(self, maxsize: int = 0) -> None:
        super().__init__(maxsize)
        self._all_done = threading.Condition()
        self._joiners = 0

    def put(self, item: _Pair, block: bool = True, timeout: float | None = None) -> None:
        priority, _ = item
        try:
            self._queue.push_wait(priority, item, timeout if block else 0)
        except TimeoutError:
            raise queue.Full from None
        except Closed:
            raise getattr(queue, "ShutDown", Closed) from None

    def get(self, block: bool = True, timeout: float | None = None) -> _Pair:
        try:
            return self._queue.pop_wait(timeout if block else 0)[1]
        except TimeoutError:
            raise queue.Empty from None
        except Closed:
            raise getattr(queue, "ShutDown", Closed) from None

    def put_nowait(self, item: _Pair) -> None:
        self.put(item, False)

    def get_nowait(self) -> _Pair:
        return self.get(False)

    def join(self) -> None:
        with self._all_done:
            self._joiners += 1
            try:
                self._all_done.wait_for(lambda: not self.unfinished_tasks)
            finally:
                self._joiners -= 1

    def _release_joiners(self) -> None:
        if self._joiners:
            with self._all_done:
                self._all_done.notify_all()


class AsyncPriorityQueue(_Pairs[_Pair]):
    """`asyncio.PriorityQueue` for `(priority, item)` pairs. Ties are first in, first out."""

    def __init__(self, maxsize: int = 0) -> None:
        super().__init__(maxsize)
        self._all_done: asyncio.Event | None = None

    async def put(self, item: _Pair) -> None:
        priority, _ = item
        try:
            if not self._queue._push_now(priority, item):
                await self._queue._push_later(priority, item)
        except Closed:
            raise self._shut_down_error() from None

    async def get(self) -> _Pair:
        if pair := self._queue._pop_now():
            return pair[1]
        try:
            await (wait := self._queue._pop_later())
        except Closed:
            raise self._shut_down_error() from None
        item: _Pair = wait.outcome[1]
        return item

    def put_nowait(self, item: _Pair) -> None:
        priority, _ = item
        # Not through the line of waiters: a caller that has just seen `full()` false must get in.
        if 0 < self._maxsize <= len(self._queue) and not self._queue.closed:
            raise _asyncio().QueueFull
        try:
            self._queue.push(priority, item)
        except Closed:
            raise self._shut_down_error() from None

    def get_nowait(self) -> _Pair:
        if self._queue:
            return self._queue.pop()[1]
        raise self._shut_down_error() if self._queue.closed else _asyncio().QueueEmpty

    async def join(self) -> None:
        if self.unfinished_tasks:
            self._all_done = self._all_done or _asyncio().Event()
            await self._all_done.wait()

    def _release_joiners(self) -> None:
        if self._all_done is not None:
            self._all_done.set()
            self._all_done = None

    def _shut_down_error(self) -> type[Exception]:
        return getattr(_asyncio(), "QueueShutDown", Closed)
