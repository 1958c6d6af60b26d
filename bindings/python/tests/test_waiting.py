"""Threads and asyncio tasks that wait."""

import asyncio
import gc
import math
import random
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import sbpq
from tasks import started


def full(**options):
    q = sbpq.Queue(1, **options)
    return q, q.push_with_id(5, "old")


@pytest.mark.parametrize("timeout", [None, 60, 1e300, math.inf])
@pytest.mark.parametrize(
    "push",
    [
        lambda q: q.push(1, "a"),
        lambda q: q.push_with_id(1, "a"),
        lambda q: q.push_displace(1, "a"),
        lambda q: q.push_many([1], "a"),
        lambda q: q.push_wait(1, "a"),
    ],
)
def test_every_push_wakes_a_popper(waiting, push, timeout):
    q = sbpq.Queue()
    popper = waiting(q.pop_wait, timeout)
    push(q)
    assert popper.result(30) == (1, "a")


@pytest.mark.parametrize(
    "make_room",
    [
        lambda q, _: q.pop(),
        lambda q, _: q.pop_worst(),
        lambda q, _: q.pop_many(),
        lambda q, entry_id: q.cancel(entry_id),
        lambda q, _: q.remove_if(bool),
        lambda q, _: q.clear(),
        lambda q, _: setattr(q, "capacity", 2),
    ],
)
def test_every_kind_of_room_wakes_a_pusher(waiting, make_room):
    q, entry_id = full()
    pusher = waiting(q.push_wait, 0, "new", with_id=True)
    make_room(q, entry_id)
    assert q.get(pusher.result(30)).item == "new"
    assert (q.stats().evicted, q.stats().rejected_full) == (0, 0)


@pytest.mark.parametrize("lift", [lambda q: q.set_quota(1, 2), lambda q: q.remove_tenant(1)])
def test_a_waiter_that_its_quota_keeps_out_holds_up_only_its_tenant(waiting, lift):
    q = sbpq.Queue(max_weight=10, default_quota=1)
    q.push(5, "old", weight=10, tenant=1)
    over = waiting(q.push_wait, 0, "over quota", tenant=1)
    other = waiting(q.push_wait, 0, "other", weight=2, tenant=3)
    q.max_weight = 13
    other.result(30)
    assert not over.done()
    lift(q)
    over.result(30)


def test_a_push_that_can_never_fit_does_not_wait(waiting):
    q, _ = full(max_weight=5)
    q.set_quota(1, 0)
    with pytest.raises(sbpq.Full):
        q.push_wait(0, "a", weight=6)
    with pytest.raises(sbpq.OverQuota):
        q.push_wait(0, "a", tenant=1)
    with pytest.raises(OverflowError):
        q.push_wait(2**70, "a")
    pusher = waiting(q.push_wait, 0, "a")
    q.capacity = 0
    assert isinstance(pusher.exception(30), sbpq.Full)


@pytest.mark.parametrize("timeout", [0, 0.12])
def test_timeouts(timeout):
    q, _ = full()
    for wait in (sbpq.Queue().pop_wait, lambda timeout: q.push_wait(0, "a", timeout)):
        began = time.monotonic()
        with pytest.raises(TimeoutError):
            wait(timeout)
        assert time.monotonic() - began >= timeout
    assert (list(q), q.stats().rejected_full) == ([(5, "old")], 1)


def test_close_frees_twenty_waiters_after_the_queue_drains(waiting):
    q = sbpq.Queue()
    poppers = [waiting(q.pop_wait) for _ in range(20)]
    q.push_many([1, 2, 3])
    q.close()
    served = [
        popper.result()[0]
        for popper in poppers
        if not isinstance(popper.exception(30), sbpq.Closed)
    ]
    assert sorted(served) == [1, 2, 3]


def test_threads_and_tasks_pass_each_item_exactly_once():
    q, taken = sbpq.Queue(4), []

    def produce(name):
        for count in range(1000):
            q.push_wait(0, (name, count))

    def consume(pop):
        mine = []
        while True:
            try:
                mine.append(pop())
            except TimeoutError:
                pass
            except sbpq.Closed:
                return taken.append([item for _, item in mine])

    async def pop_soon():
        async with asyncio.timeout(rng.random() / 5000):
            return await q.pop_async()

    rng, interval = random.Random(1), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    with ThreadPoolExecutor(8) as pool, asyncio.Runner() as runner:
        for pop in (
            q.pop_wait,
            lambda: q.pop_wait(rng.random() / 5000),
            lambda: runner.run(pop_soon()),
        ):
            pool.submit(consume, pop)
        try:
            list(pool.map(produce, range(4), timeout=60))
        finally:
            q.close()
            pool.shutdown()
            sys.setswitchinterval(interval)
    everything = [(name, count) for name in range(4) for count in range(1000)]
    assert sorted(item for mine in taken for item in mine) == everything
    for mine in taken:
        assert sorted(mine, key=lambda item: item[0]) == sorted(mine)


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
@pytest.mark.parametrize(
    "wait",
    ["sbpq.Queue().pop_wait()", "q.push_wait(0, 'new')", "asyncio.run(sbpq.Queue().pop_async())"],
)
def test_ctrl_c_interrupts_a_wait(program, wait):
    output = program(f"""
        import asyncio, os, signal, threading, sbpq
        signal.signal(signal.SIGINT, signal.default_int_handler)
        q = sbpq.Queue(1)
        q.push(1, "old")
        try:
            threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
            {wait}
        except KeyboardInterrupt:
            print(q.pop_many())
    """)
    assert output == "[(1, 'old')]\n"


def test_await_an_entry_from_a_thread_and_then_the_close():
    async def main():
        q = sbpq.Queue()
        first, second = await started(q.pop_async()), await started(q.pop_async())
        threading.Timer(0.02, q.push, (1, "a")).start()
        assert await first == (1, "a")
        q.close()
        with pytest.raises(sbpq.Closed):
            await second

    asyncio.run(main())


def test_close_frees_every_waiter_of_a_full_queue_and_of_an_empty_one(waiting):
    async def main():
        (q, _), empty = full(), sbpq.Queue()
        waiters = [await started(q.push_async(0, "a")) for _ in range(3)]
        waiters += [await started(empty.pop_async()) for _ in range(3)]
        waiters += [asyncio.wrap_future(waiting(q.push_wait, 0, "a")) for _ in range(3)]
        q.close()
        empty.close()
        return await asyncio.wait_for(asyncio.gather(*waiters, return_exceptions=True), 30)

    assert [type(error) for error in asyncio.run(main())] == [sbpq.Closed] * 9


def test_a_cancelled_task_passes_its_wake_up_on():
    async def main():
        q = sbpq.Queue()
        first, second = await started(q.pop_async()), await started(q.pop_async())
        q.push(1, "a")
        first.cancel()
        assert await asyncio.wait_for(second, 30) == (1, "a")

    asyncio.run(main())


def test_await_room():
    async def main():
        q, _ = full()
        cancelled = await started(q.push_async(0, "cancelled"))
        pusher = await started(q.push_async(0, "new", with_id=True))
        assert q.pop() == (5, "old")
        cancelled.cancel()
        assert q.get(await pusher).item == "new"
        assert q.stats().rejected_full == 0
        with pytest.raises(TypeError):
            await q.push_async("soon", "a")

    asyncio.run(main())


def test_one_push_wakes_few_of_a_thousand_tasks():
    async def main():
        q = sbpq.Queue()
        tasks = [await started(q.pop_async()) for _ in range(1000)]
        q.push_many(range(4))
        assert len(gc.get_referents(q)) > 990
        assert await asyncio.gather(*tasks[:4]) == [(n, n) for n in range(4)]

    asyncio.run(main())


@pytest.mark.parametrize("closed", [False, True])
def test_a_stopped_loop_holds_nobody_up(waiting, closed):
    q, loop = sbpq.Queue(), asyncio.new_event_loop()
    loop.set_exception_handler(lambda *_: None)
    loop.run_until_complete(started(q.pop_async()))
    if closed:
        loop.close()
    popper = waiting(q.pop_wait)
    q.push(1, "a")
    assert popper.result(30) == (1, "a")
    loop.close()


def test_an_abandoned_task_and_its_queue_are_collected():
    q, loop, item = sbpq.Queue(1), asyncio.new_event_loop(), object()
    loop.set_exception_handler(lambda *_: None)
    alone = sys.getrefcount(item)
    q.push(0, item)
    loop.run_until_complete(started(q.push_async(0, item)))
    loop.close()
    del q
    gc.collect()
    assert sys.getrefcount(item) == alone
