"""The line of waiting pushes, and what must not lose a wake-up."""

import asyncio
import collections
import contextlib
import contextvars
import sys
import threading
import time

import pytest

import sbpq
from tasks import started

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="forks, or sends signals")


def test_a_waiting_push_is_not_overtaken():
    async def main():
        q = sbpq.Queue(1)
        q.push(0, "a")
        second = await started(q.push_async(0, "b"))
        order = [q.pop()[1]]
        with pytest.raises(TimeoutError):
            q.push_wait(0, "too eager", 0)
        third = asyncio.create_task(q.push_async(0, "c"))
        order += [(await q.pop_async())[1] for _ in range(2)]
        await asyncio.gather(second, third)
        assert (order, q.stats().rejected_full) == (["a", "b", "c"], 1)

    asyncio.run(main())


def test_threads_and_tasks_share_one_line(waiting):
    async def main():
        q, pushers = sbpq.Queue(1), []
        q.push(0, -1)
        for n in range(0, 8, 2):
            pushers.append(asyncio.wrap_future(waiting(q.push_wait, 0, n)))
            pushers.append(await started(q.push_async(0, n + 1)))
        assert [(await q.pop_async())[1] for _ in range(9)] == list(range(-1, 8))
        await asyncio.gather(*pushers)

    asyncio.run(main())


def test_a_heavy_waiter_does_not_starve(waiting):
    q = sbpq.Queue(max_weight=100)
    for _ in range(3):
        q.push(0, "light", weight=30)
    heavy = waiting(q.push_wait, 0, "heavy", weight=90)
    for _ in range(3):
        q.pop()
        with pytest.raises(TimeoutError):
            q.push_wait(0, "light", 0, weight=30)
    heavy.result(30)
    assert list(q) == [(0, "heavy")]


def test_a_waiter_that_gives_up_lets_the_next_one_in(waiting):
    q = sbpq.Queue(max_weight=10)
    q.push(0, "old", weight=5)
    heavy = waiting(q.push_wait, 0, "heavy", 0.5, weight=9)
    light = waiting(q.push_wait, 0, "light")
    light.result(30)
    assert (type(heavy.exception()), q.stats().rejected_full) == (TimeoutError, 1)


def test_a_replacement_that_fits_does_not_wait(waiting):
    q = sbpq.Queue(1)
    q.push(5, "old", key=("a", 1))
    first = waiting(q.push_wait, 0, "first")
    second = waiting(q.push_wait, 0, "second", key=("b", 1), replace=True)
    q.push_wait(4, "new", 0, key=("a", 1), replace=True)
    q.push(3, "evicts", key=tuple(["b", 1]))  # noqa: C409 - equal, but another object
    second.result(30)
    assert (list(q), first.done()) == ([(0, "second")], False)


def test_the_main_thread_keeps_its_place_while_it_looks_for_signals():
    def produce(name):
        with contextlib.suppress(sbpq.Closed):
            while True:
                q.push_wait(0, name)

    def consume():
        for _ in range(13):
            time.sleep(0.06)
            served[q.pop_wait()[1]] += 1
        q.close()

    q, served = sbpq.Queue(1), collections.Counter()
    q.push(0, "first")
    threads = [threading.Thread(target=produce, args=(n,)) for n in range(3)]
    threads.append(threading.Thread(target=consume))
    for thread in threads:
        thread.start()
    produce("main")
    for thread in threads:
        thread.join()
    assert served["main"] >= 2


def count_turns(loop):
    """A list that grows by one with each turn of the loop."""
    turns, run_once = [], loop._run_once
    loop._run_once = lambda: (turns.append(None), run_once())
    return turns


def test_a_hand_off_takes_one_turn_of_the_loop():
    async def main():
        q, turns = sbpq.Queue(1), count_turns(asyncio.get_running_loop())
        popper = await started(q.pop_async())
        q.push(0, None)
        turns.clear()
        await asyncio.sleep(0)
        assert (popper.done(), len(turns)) == (True, 1)

    asyncio.run(main())


def test_waiters_that_cannot_go_on_are_not_woken():
    async def main():
        q = sbpq.Queue()
        q.set_quota(1, 1)
        q.push(9, None, tenant=1)
        for weight in range(1, 1001):
            await started(q.push_async(0, None, tenant=1, weight=weight))
        for _ in range(100):
            q.push_wait(0, None, 0, tenant=2)
            q.pop()
        assert not asyncio.get_running_loop()._ready

    asyncio.run(main())


@pytest.mark.parametrize("producers", [2, 20])
def test_producers_stop_taking_turns_once_there_is_room(producers):
    async def produce(q):
        for _ in range(10_000 // producers):
            await q.push_async(0, None)

    async def main():
        q, turns = sbpq.Queue(1000), count_turns(asyncio.get_running_loop())
        async with asyncio.TaskGroup() as group:
            for _ in range(producers):
                group.create_task(produce(q))
            for _ in range(10_000):
                await q.pop_async()
        assert len(turns) < 1000

    asyncio.run(main())


@pytest.mark.parametrize("closed", [False, True])
def test_a_stopped_loop_does_not_hold_up_the_line(waiting, closed):
    q, loop = sbpq.Queue(1), asyncio.new_event_loop()
    loop.set_exception_handler(lambda *_: None)
    q.push(0, "old")
    tasks = [loop.run_until_complete(started(q.push_async(0, n))) for n in range(30)]
    if closed:
        loop.close()
    pusher = waiting(q.push_wait, 0, "thread")
    q.pop()
    pusher.result(5)
    if not closed:
        q.capacity = None
        loop.run_until_complete(asyncio.gather(*tasks))
        assert (q.pop()[1], len(q)) == ("thread", 30)
    loop.close()


def test_a_blocking_push_inside_a_loop_gets_past_that_loops_tasks():
    async def main():
        q = sbpq.Queue(1)
        q.push(0, "old")
        task = await started(q.push_async(0, "task"))
        q.pop()
        q.push_wait(0, "blocking", 30)
        assert q.pop() == (0, "blocking")
        await task

    asyncio.run(main())


def test_a_handler_that_a_waiter_runs_may_wait_too():
    def on_drop(*_):
        threading.Timer(0.02, q.push_many, ([1, 2],)).start()
        inner.append(q.pop_due_wait(30))

    inner, q = [], sbpq.Queue(on_drop=on_drop)
    q.push(float("inf"), "expires", ttl=0.02)
    assert (q.pop_due_wait(30), inner) == ((2, 1), [(1, 0)])


@pytest.mark.parametrize("error", [KeyboardInterrupt, TimeoutError])
def test_an_interrupt_inside_a_push_loses_no_wake_up(error):
    def interrupted(*_, context):
        del loop.call_soon_threadsafe
        raise error

    q, loop = sbpq.Queue(), asyncio.new_event_loop()
    task = loop.run_until_complete(started(q.pop_async()))
    # It stands for a signal handler, which runs at any line of Python.
    loop.call_soon_threadsafe = interrupted
    with pytest.raises(error):
        q.push(1, "a")
    assert loop.run_until_complete(asyncio.wait_for(task, 5)) == (1, "a")
    loop.close()


@posix_only
def test_a_signal_handler_wakes_a_task_of_a_sleeping_loop(program):
    output = program("""
        import asyncio, signal, sbpq
        q = sbpq.Queue()
        signal.signal(signal.SIGALRM, lambda *_: q.push(1, "a"))
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        print(asyncio.run(q.pop_async()))
    """)
    assert output == "(1, 'a')\n"


def test_a_wake_up_that_finds_no_memory_is_sent_after_the_next_change():
    def starved(*_, context):
        raise MemoryError

    q, loop = sbpq.Queue(1), asyncio.new_event_loop()
    q.push(0, "old")
    task = loop.run_until_complete(started(q.push_async(1, "new")))
    loop.call_soon_threadsafe = starved
    assert q.pop() == (0, "old")
    del loop.call_soon_threadsafe
    q.expire()
    loop.run_until_complete(asyncio.wait_for(task, 5))
    loop.close()


@posix_only
@pytest.mark.parametrize(
    ("prepare", "wait", "release"),
    [("", "q.pop_wait(T)", "q.push(0, 0)"), ("q.push(0, 0)", "q.push_wait(0, 0, T)", "q.pop()")],
)
def test_a_fork_loses_no_wake_up(program, prepare, wait, release):
    output = program(f"""
        import os, threading, time, warnings, sbpq
        warnings.simplefilter("ignore")
        q, T = sbpq.Queue(1), 10
        {prepare}
        threading.Thread(target=lambda: {wait}, daemon=True).start()
        time.sleep(0.1)
        if os.fork() == 0:
            done = threading.Event()
            threading.Thread(target=lambda: ({wait}, done.set()), daemon=True).start()
            time.sleep(0.1)
            {release}
            os._exit(not done.wait(5))
        print(os.wait()[1])
    """)
    assert output == "0\n"


def test_a_cancelled_wait_keeps_the_message_and_the_context():
    async def main():
        q = sbpq.Queue()
        task = await started(q.pop_async())
        assert "pending" in repr(task)
        task.cancel("why")
        with pytest.raises(asyncio.CancelledError, match="why"):
            await task
        with pytest.raises(TimeoutError):
            async with asyncio.timeout(0.001):
                await q.pop_async()
        name.set("own")
        asyncio.get_running_loop().call_soon(q.push, 1, "a", context=contextvars.Context())
        assert (await q.pop_async(), name.get()) == ((1, "a"), "own")

    name = contextvars.ContextVar("name")
    asyncio.run(main(), debug=True)
