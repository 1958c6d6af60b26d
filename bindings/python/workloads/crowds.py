"""The cost of an item as the number of waiting producers grows. Each takes (waiters, items)."""

import asyncio
import contextlib
import itertools
import threading
import time
from collections.abc import Iterator

import sbpq
from workloads import Run

TENANTS, HEAVIEST, PARKED_TENANT = 10, 8, 1000


def narrow_queue() -> sbpq.Queue[None]:
    """Full, and with room for so little that nearly every push waits, also a lone producer's."""
    q: sbpq.Queue[None] = sbpq.Queue(max_weight=HEAVIEST, default_quota=2)
    q.push(0, None, weight=HEAVIEST)
    return q


def mixed(producer: int) -> Iterator[tuple[int, int]]:
    """Tenants and weights, without end."""
    return ((n % TENANTS, 1 + n * 5 % HEAVIEST) for n in itertools.count(producer))


def tasks_in_line(waiters: int, items: int) -> Run:
    async def produce(producer: int) -> None:
        for tenant, weight in mixed(producer):
            await q.push_async(0, None, tenant=tenant, weight=weight)

    async def consume() -> None:
        for _ in range(items):
            await q.pop_async()

    q = narrow_queue()
    with asyncio.Runner() as runner:
        tasks = [runner.get_loop().create_task(produce(n)) for n in range(waiters)]
        runner.run(asyncio.sleep(0))
        yield None
        runner.run(consume())
        yield lambda: any(task.done() for task in tasks)


def threads_in_line(waiters: int, items: int) -> Run:
    def produce(producer: int) -> None:
        with contextlib.suppress(sbpq.Closed):
            for tenant, weight in mixed(producer):
                q.push_wait(0, None, tenant=tenant, weight=weight)

    q = narrow_queue()
    threads = [threading.Thread(target=produce, args=(n,)) for n in range(waiters)]
    try:
        for thread in threads:
            thread.start()
        time.sleep(0.02)
        yield None
        for _ in range(items):
            q.pop_wait()
        yield lambda: not all(thread.is_alive() for thread in threads)
    finally:
        q.close()
        for thread in threads:
            thread.join()


def tasks_over_quota(waiters: int, items: int) -> Run:
    """Other tenants come and go while one tenant's producers wait."""
    q: sbpq.Queue[None] = sbpq.Queue(default_quota=1)
    q.push(1, None, tenant=PARKED_TENANT)
    pushes = list(itertools.islice(mixed(0), items))
    with asyncio.Runner() as runner:
        tasks = [
            runner.get_loop().create_task(q.push_async(0, None, tenant=PARKED_TENANT, weight=n + 1))
            for n in range(waiters)
        ]
        runner.run(asyncio.sleep(0))
        yield None
        for tenant, weight in pushes:
            q.push_wait(0, None, tenant=tenant, weight=weight)
            q.pop()
        yield lambda: any(task.done() for task in tasks)


# Each with its largest crowd.
CROWDS = {
    "tasks in line": (tasks_in_line, 10_000),
    "threads in line": (threads_in_line, 1000),
    "beside tasks that wait for a quota": (tasks_over_quota, 10_000),
}
