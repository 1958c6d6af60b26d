"""How a task sleeps in `pop_async`, `pop_due_async` and `push_async`.

The extension imports this module on first use, since asyncio loads slowly.
"""

import asyncio
from collections.abc import Callable, Generator
from contextvars import Context
from typing import Any, Self

from sbpq._native import Wait


async def finish(wait: Wait) -> Any:
    if (result := wait.attempt()) is not wait:
        return result
    loop = asyncio.get_running_loop()
    sleep, task = _Sleep(loop), asyncio.current_task(loop)
    try:
        while (result := wait.step(loop, task, sleep.wake)) is wait:
            if (seconds := wait.alarm) is None:
                await sleep
                continue
            alarm = loop.call_later(seconds, sleep.resume)
            try:
                await sleep
            finally:
                alarm.cancel()
        return result
    finally:
        wait.leave()


class _Sleep:
    """What a task needs of a future, with a wake-up that any thread may send, and send again.

    A real future loses its wake-up if a signal handler raises inside `set_result`, and takes two
    turns of the loop to pass one on from another thread.
    """

    __slots__ = ("_asyncio_future_blocking", "_callback", "_context", "_loop")

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop = loop
        self._callback: Callable[[Any], object] | None = None

    def __await__(self) -> Generator[Self, None, None]:
        self._asyncio_future_blocking = True
        yield self

    def wake(self) -> bool:
        """False if the loop is closed, so that nobody is left to wake."""
        loop = self._loop
        try:
            if asyncio._get_running_loop() is loop:
                loop.call_soon(self.resume)
            else:
                loop.call_soon_threadsafe(self.resume)
        except RuntimeError:
            if loop.is_closed():
                return False
            raise
        return True

    def resume(self) -> None:
        callback, self._callback = self._callback, None
        if callback is not None:
            self._context.run(callback, self)

    def get_loop(self) -> asyncio.AbstractEventLoop:
        return self._loop

    def add_done_callback(self, callback: Callable[[Any], object], *, context: Context) -> None:
        self._callback, self._context = callback, context

    def result(self) -> None:
        return None

    def cancel(self, msg: object = None) -> bool:
        """Declines, so that the task raises CancelledError itself, once this has woken it."""
        self.wake()
        return False
