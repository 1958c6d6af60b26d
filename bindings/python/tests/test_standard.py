"""Each test runs on the standard library's class and on its stand-in."""

import asyncio
import queue
import sys
import threading

import pytest

import sbpq
from tasks import started

threaded = pytest.mark.parametrize("kind", [queue.PriorityQueue, sbpq.PriorityQueue])
for_asyncio = pytest.mark.parametrize("kind", [asyncio.PriorityQueue, sbpq.AsyncPriorityQueue])
with_shutdown = pytest.mark.skipif(sys.version_info < (3, 13), reason="shutdown is from 3.13")


@pytest.mark.parametrize(
    ("standard", "own", "full", "empty"),
    [
        (queue.PriorityQueue, sbpq.PriorityQueue, queue.Full, queue.Empty),
        (asyncio.PriorityQueue, sbpq.AsyncPriorityQueue, asyncio.QueueFull, asyncio.QueueEmpty),
    ],
)
def test_the_calls_that_do_not_wait(standard, own, full, empty):
    assert {name for name in dir(standard) if name[0] != "_"} <= set(dir(own))
    for kind in (standard, own):
        q, pairs = kind[tuple[int, str]](maxsize=2), [(2, "b"), (1, "a")]
        assert (q.empty(), q.full(), q.maxsize, bool(q)) == (True, False, 2, True)
        for pair in pairs:
            q.put_nowait(pair)
        with pytest.raises(full):
            q.put_nowait((0, "better, but it evicts nothing"))
        assert (q.qsize(), q.empty(), q.full()) == (2, False, True)
        assert q.get_nowait() is pairs[1]
        assert q.get_nowait() is pairs[0]
        with pytest.raises(empty):
            q.get_nowait()
        q.task_done()
        q.task_done()
        with pytest.raises(ValueError, match="too many"):
            q.task_done()
        assert not kind(-1).full()


@threaded
def test_timeouts(kind):
    q = kind(1)
    with pytest.raises(queue.Empty):
        q.get(timeout=0.01)
    q.put((1, "a"))
    with pytest.raises(queue.Full):
        q.put((1, "b"), timeout=0.01)
    with pytest.raises(ValueError, match="timeout"):
        q.get(timeout=-1)


@threaded
def test_join_waits_for_the_workers(kind):
    def work():
        while (pair := q.get())[1] >= 0:
            done.append(pair[1])
            q.task_done()

    q, done = kind(3), []
    workers = [threading.Thread(target=work) for _ in range(4)]
    for worker in workers:
        worker.start()
    for n in range(1000):
        q.put((n % 7, n))
    q.join()
    assert (sorted(done), q.unfinished_tasks) == (list(range(1000)), 0)
    for _ in workers:
        q.put((0, -1))
    for worker in workers:
        worker.join()


@for_asyncio
def test_join_waits_for_the_tasks(kind):
    async def work(q, done):
        while True:
            _, item = await q.get()
            await asyncio.sleep(0)
            done.append(item)
            q.task_done()

    async def main():
        q, done = kind(3), []
        await q.join()
        workers = [await started(work(q, done)) for _ in range(4)]
        for end in (100, 200):
            for n in range(end - 100, end):
                await q.put((n % 7, n))
            await q.join()
            assert sorted(done) == list(range(end))
        assert not any(worker.done() for worker in workers)

    asyncio.run(main())


@for_asyncio
def test_put_nowait_gets_the_room_that_full_showed(kind):
    async def main():
        q = kind(1)
        q.put_nowait((1, "a"))
        putter = await started(q.put((2, "b")))
        q.get_nowait()
        assert not q.full()
        q.put_nowait((3, "c"))
        assert [await q.get(), await q.get(), await putter] == [(3, "c"), (2, "b"), None]

    asyncio.run(main())


@with_shutdown
@threaded
@pytest.mark.parametrize("immediate", [False, True])
def test_shutdown(kind, immediate):
    q = kind()
    q.put((1, "a"))
    q.shutdown(immediate)
    if not immediate:
        assert q.get() == (1, "a")
        q.task_done()
    q.join()
    for call in (q.get, q.get_nowait, lambda: q.put((1, "a"))):
        with pytest.raises(queue.ShutDown):
            call()


@with_shutdown
@for_asyncio
def test_async_shutdown(kind):
    async def main():
        q = kind(1)
        await q.put((1, "a"))
        putter, joiner = await started(q.put((2, "b"))), await started(q.join())
        q.shutdown(immediate=True)
        await joiner
        for awaited in (putter, q.get()):
            with pytest.raises(asyncio.QueueShutDown):
                await awaited
        for call in (q.get_nowait, lambda: q.put_nowait((1, "a"))):
            with pytest.raises(asyncio.QueueShutDown):
                call()

    asyncio.run(main())


def test_only_pairs_are_taken_and_their_items_are_never_compared():
    q = sbpq.PriorityQueue()
    with pytest.raises(ValueError, match="expected 2"):
        q.put((1, 2, "a second field would be ignored"))
    q.put((1, {"first": 1}))
    q.put((1, {}))
    assert q.get() == (1, {"first": 1})
