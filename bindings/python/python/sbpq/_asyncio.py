"""The Python side of a task's wait. It is imported on first use, since asyncio loads slowly."""

from asyncio import AbstractEventLoop, Handle, _get_running_loop, current_task
from contextvars import Context
from typing import Any

from sbpq._native import Queue, Wait


async def pop(queue: Queue[Any]) -> Any:
    if pair := queue._pop_now():
        return pair
    await (wait := queue._pop_later())
    return wait.outcome


async def push(queue: Queue[Any], priority: Any, item: Any) -> None:
    if not queue._push_now(priority, item):
        await queue._push_later(priority, item)


async def finish(wait: Wait) -> Any:
    await wait
    return wait.outcome


def schedule(
    loop: AbstractEventLoop, resume: Wait, context: Context, delay: float | None
) -> Handle | None:
    """Any thread may call it without a delay. None if the loop is closed."""
    if delay is not None:
        return loop.call_later(delay, resume, context=context)
    # Outside a task this may be a signal handler, with the loop asleep beneath it.
    if _get_running_loop() is loop and current_task(loop):
        return loop.call_soon(resume, context=context)
    try:
        return loop.call_soon_threadsafe(resume, context=context)
    except RuntimeError:
        if loop.is_closed():
            return None
        raise
