"""The coroutines behind `Queue.pop_async` and `Queue.push_async`.

A waiter is only told to try again, and no entry changes hands while it is suspended, so a
cancellation loses nothing. The extension imports this module on first use: asyncio loads slowly.
"""

import asyncio
import contextlib
from typing import Any, TypeVar

from sbpq._native import Queue

_Item = TypeVar("_Item")


async def pop(queue: Queue[_Item]) -> tuple[float, _Item]:
    while True:
        try:
            return queue.pop_wait(0)
        except TimeoutError:
            pass
        await _turn(queue, None)


async def push(
    queue: Queue[_Item],
    priority: float,
    item: _Item,
    room: tuple[int, int],
    sequence: int | None,
    with_id: bool,
) -> int | None:
    while True:
        entry_id = queue._try_push(priority, item, room, sequence, with_id)
        if entry_id is not False:
            return entry_id
        await _turn(queue, room)


async def _turn(queue: Queue[Any], room: tuple[int, int] | None) -> None:
    """Waits until there may be an entry, or `room` for this tenant and weight."""
    loop, woken = asyncio.get_running_loop(), asyncio.Event()

    def wake() -> None:
        with contextlib.suppress(RuntimeError):  # The loop is closed, so nobody is left to wake.
            loop.call_soon_threadsafe(woken.set)

    ticket = queue._join(room, id(loop), wake)
    if ticket is not None:
        try:
            await woken.wait()
        except BaseException:
            queue._leave(ticket)
            raise
