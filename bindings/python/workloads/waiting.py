"""Threads and tasks that hand items over, and the stand-ins for the standard queues."""

import asyncio
import queue
import threading
from collections.abc import Callable, Coroutine, Iterator
from functools import partial
from typing import Any

import sbpq
from workloads import Row, Run, uniform


def two_threads_sbpq(size: int, priorities: list[int]) -> Run:
    q: sbpq.Queue[int] = sbpq.Queue(size)
    producer = threading.Thread(target=lambda: [q.push_wait(it, it) for it in priorities])
    yield None
    producer.start()
    taken = [q.pop_wait()[1] for _ in priorities]
    producer.join()
    yield partial(sorted, taken)


def two_threads_stdlib(size: int, priorities: list[int]) -> Run:
    q: queue.PriorityQueue[tuple[int, int, int]] = queue.PriorityQueue(size)

    def produce() -> None:
        for count, priority in enumerate(priorities):
            q.put((priority, count, priority))

    producer = threading.Thread(target=produce)
    yield None
    producer.start()
    taken = [q.get()[2] for _ in priorities]
    producer.join()
    yield partial(sorted, taken)


def hold_standard(kind: Any, start: list[int], steps: list[int]) -> Run:
    """The items differ, and rise, so both kinds break ties alike."""
    q = kind(len(start))
    for item, priority in enumerate(start):
        q.put((priority, item))
    yield None
    for item, step in enumerate(steps, len(start)):
        q.put((q.get()[0] + step, item))
    yield lambda: [q.get() for _ in start]


def two_threads_standard(kind: Any, size: int, priorities: list[int]) -> Run:
    def produce() -> None:
        for item, priority in enumerate(priorities):
            q.put((priority, item))

    q, taken = kind(size), []
    producer = threading.Thread(target=produce)
    yield None
    producer.start()
    for _ in priorities:
        taken.append(q.get())
        q.task_done()
    q.join()
    producer.join()
    yield partial(sorted, taken)


def in_a_loop(work: Callable[[], Coroutine[Any, Any, Any]], answer: Callable[[Any], object]) -> Run:
    with asyncio.Runner() as runner:
        yield None
        result = runner.run(work())
        yield lambda: answer(result)


def hold_async(kind: Any, start: list[int], steps: list[int]) -> Run:
    async def work() -> None:
        for item, step in enumerate(steps, len(start)):
            await q.put(((await q.get())[0] + step, item))

    q = kind(len(start))
    for item, priority in enumerate(start):
        q.put_nowait((priority, item))
    return in_a_loop(work, lambda _: [q.get_nowait() for _ in start])


def two_tasks_standard(kind: Any, size: int, priorities: list[int]) -> Run:
    async def produce() -> None:
        for item, priority in enumerate(priorities):
            await q.put((priority, item))

    async def work() -> list[Any]:
        producer = asyncio.create_task(produce())
        taken = [await q.get() for _ in priorities]
        await producer
        return taken

    q = kind(size)
    return in_a_loop(work, sorted)


def two_tasks_sbpq(size: int, priorities: list[int]) -> Run:
    async def produce() -> None:
        for item, priority in enumerate(priorities):
            await q.push_async(priority, item)

    async def work() -> list[Any]:
        producer = asyncio.create_task(produce())
        taken = [await q.pop_async() for _ in priorities]
        await producer
        return taken

    q: sbpq.Queue[int] = sbpq.Queue(size)
    return in_a_loop(work, sorted)


def rows(calls: int) -> Iterator[Row]:
    rival = "queue.PriorityQueue"

    def threaded(run: Callable[..., Run]) -> dict[str, Callable[..., Run]]:
        return {"sbpq": partial(run, sbpq.PriorityQueue), rival: partial(run, queue.PriorityQueue)}

    for size in (16, 4096):
        stream, steps = (size, uniform(calls)), (uniform(size), uniform(calls))
        threads = {"sbpq": two_threads_sbpq, rival: two_threads_stdlib}
        yield Row("1 + 1 threads", size, 2 * calls, stream, threads, {rival: 10})
        yield Row(
            "`PriorityQueue`: hold", size, 2 * calls, steps, threaded(hold_standard), {rival: 5}
        )
        threads = threaded(two_threads_standard)
        yield Row(
            "`PriorityQueue`: 1 + 1 threads, `task_done`",
            size,
            2 * calls,
            stream,
            threads,
            {rival: 5},
        )


def async_rows(calls: int) -> Iterator[Row]:
    rival = "asyncio.PriorityQueue"

    def both(run: Callable[..., Run]) -> dict[str, Callable[..., Run]]:
        return {
            "sbpq": partial(run, sbpq.AsyncPriorityQueue),
            rival: partial(run, asyncio.PriorityQueue),
        }

    for size in (16, 4096):
        steps = (uniform(size), uniform(calls))
        yield Row(
            "`AsyncPriorityQueue`: hold", size, 2 * calls, steps, both(hold_async), {rival: 1.5}
        )
    for size in (1, 16, 4096):
        count = calls // 4 if size == 1 else calls
        stream, tasks = (size, uniform(count)), both(two_tasks_standard)
        yield Row("`AsyncPriorityQueue`: 1 + 1 tasks", size, 2 * count, stream, tasks, {rival: 1.5})
        yield Row(
            "1 + 1 tasks", size, 2 * count, stream, {**tasks, "sbpq": two_tasks_sbpq}, {rival: 1}
        )
