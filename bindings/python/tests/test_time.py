"""Entries that expire, the manual clock, and pops that wait until something is due."""

import asyncio
import datetime
import math
import threading
import time

import pytest

import sbpq
from tasks import started


def listening(*arguments, **options):
    heard = []
    q = sbpq.Queue(*arguments, on_drop=lambda it, why: heard.append((it.item, why)), **options)
    return q, heard


def test_an_expired_entry_keeps_no_push_out():
    q, heard = listening(1)
    q.push(1, "stale", ttl=0.001)
    time.sleep(0.002)
    assert (list(q), heard) == ([(1, "stale")], [])
    assert q.push(5, "fresh")
    assert (list(q), heard) == ([(5, "fresh")], [("stale", "expired")])


POPS = {
    "pop": sbpq.Queue.pop,
    "pop_entry": lambda q: q.pop_entry()[:2],
    "pop_worst": sbpq.Queue.pop_worst,
    "pop_many": lambda q: q.pop_many()[0],
    "by weight": lambda q: q.pop_many(max_weight=1)[0],
    "pop_up_to": lambda q: q.pop_up_to(5)[0],
    "pop_wait": sbpq.Queue.pop_wait,
    "pop_due_wait": sbpq.Queue.pop_due_wait,
    "pop_async": lambda q: asyncio.run(q.pop_async()),
}


@pytest.mark.parametrize("pop", POPS.values(), ids=POPS.keys())
def test_no_pop_returns_an_expired_entry(pop):
    q, heard = listening()
    q.push(0.5, "live", ttl=datetime.timedelta(hours=1))
    q.push(0, "best", ttl=0.001)
    q.push(1, "worst", ttl=0.001)
    time.sleep(0.002)
    assert pop(q) == (0.5, "live")
    assert heard == [("best", "expired"), ("worst", "expired")]


def test_the_manual_clock():
    q, heard = listening(manual_clock=True)
    q.push(1, "late", ttl=0.3, tenant=4)
    q.push(2, "never", ttl=math.inf)
    q.set_time(0.2)
    q.push(3, "early", ttl=0.05)
    q.set_time(0.1)
    assert (q.now(), q.time_to_expiry(), q.expire()) == (0.2, 0.05, 0)
    q.set_time(0.3)
    assert heard == [("early", "expired"), ("late", "expired")]
    assert (q.stats().expired, q.tenant_stats(4).expired, q.time_to_expiry()) == (2, 1, None)
    for bad, error in ((math.nan, ValueError), (time.time_ns(), OverflowError)):
        with pytest.raises(error):
            q.set_time(bad)


@pytest.mark.parametrize("manual_clock", [False, True])
@pytest.mark.parametrize("ttl", [0, -1, -math.inf])
def test_a_push_with_no_life_left_is_refused(manual_clock, ttl):
    q, heard = listening(manual_clock=manual_clock)
    assert not q.push(1, "a", ttl=ttl)
    for push in (q.push_with_id, q.push_wait):
        with pytest.raises(sbpq.Expired):
            push(1, "a", ttl=ttl)
    assert (len(q), heard, q.stats().rejected_expired) == (0, [], 3)


def test_a_handler_may_push_while_entries_expire():
    q = sbpq.Queue(manual_clock=True, on_drop=lambda it, _: q.push(it.priority, "again", ttl=1))
    for n in range(1000):
        q.push(n, "first", ttl=1)
    q.set_time(1)
    assert list(q) == [(n, "again") for n in range(1000)]


WAITS = {
    "consumer": lambda q: q.pop_due_wait(),
    "producer": lambda q: q.push_wait(0, None, weight=10),
    "async consumer": lambda q: asyncio.run(q.pop_due_async()),
    "async producer": lambda q: asyncio.run(q.push_async(0, None, weight=10)),
}


@pytest.mark.parametrize("wait", WAITS.values(), ids=WAITS.keys())
def test_the_handler_hears_of_an_expiry_while_anybody_waits(wait):
    def run():
        with pytest.raises(sbpq.Closed):
            wait(q)

    heard = threading.Semaphore(0)
    q = sbpq.Queue(max_weight=10, on_drop=lambda *_: heard.release())
    q.push(math.inf, "stays", ttl=1000)
    threads = [threading.Thread(target=run) for _ in range(3)]
    for thread in threads:
        thread.start()
    time.sleep(0.05)
    q.push(math.inf, "first", ttl=0.02)
    q.push(math.inf, "second", ttl=0.06)
    assert [heard.acquire(timeout=10) for _ in range(2)] == [True, True]
    q.close()
    for thread in threads:
        thread.join()


def test_the_watch_for_an_expiry_is_passed_on(waiting):
    heard = threading.Event()
    q = sbpq.Queue(on_drop=lambda *_: heard.set())
    waiting(q.pop_due_wait)
    leaves = waiting(q.pop_due_wait, 0.2)
    q.push(math.inf, None, ttl=0.4)
    assert (type(leaves.exception(10)), heard.wait(10)) == (TimeoutError, True)


def test_an_expiry_lets_a_waiting_push_in():
    q = sbpq.Queue(1)
    q.push(1, "old", ttl=0.02)
    q.push_wait(2, "new", 30, ttl=0.5)
    asyncio.run(asyncio.wait_for(q.push_async(3, "newer"), 30))
    assert list(q) == [(3, "newer")]


def test_a_waiting_push_ends_when_its_own_life_does(waiting):
    q, manual = sbpq.Queue(1), sbpq.Queue(1, manual_clock=True)
    for each in (q, manual):
        each.push(0, "old")
        waiting(each.push_wait, 0, "ahead")
    pushers = [waiting(each.push_wait, 0, "mortal", ttl=0.3) for each in (q, manual)]
    waiting(q.push_wait, 0, "behind")
    manual.set_time(0.3)
    assert [type(pusher.exception(10)) for pusher in pushers] == [sbpq.Expired] * 2


@pytest.mark.parametrize("move", [False, True])
def test_a_sleeping_consumer_gets_an_earlier_timer(waiting, move):
    q = sbpq.Queue()
    q.push(time.monotonic() + 1000, "late")
    other = q.push_with_id(time.monotonic() + 2000, "early")
    consumer = waiting(q.pop_due_wait)
    due = time.monotonic() + 0.05
    assert q.reprioritize(other, due) if move else q.push(due, "early")
    assert consumer.result(10) == (due, "early")
    assert time.monotonic() >= due


CLOCKS = {
    "time": ("mixed", time.time, 0.03),
    "time_ns": ("int64", time.time_ns, 30_000_000),
    "wrapped": ("mixed", lambda: time.monotonic_ns(), 30_000_000),
    "datetime": ("datetime", datetime.datetime.now, datetime.timedelta(seconds=0.03)),
}


@pytest.mark.parametrize(("priority_type", "clock", "delay"), CLOCKS.values(), ids=CLOCKS.keys())
def test_a_clock_that_the_caller_names(priority_type, clock, delay):
    def counted():
        readings.append(None)
        return clock()

    q, readings = sbpq.Queue(priority_type=priority_type), []
    for pop in (
        lambda: q.pop_due_wait(10, clock=counted),
        lambda: asyncio.run(q.pop_due_async(clock=counted)),
    ):
        q.push(due := clock() + delay, "timer")
        assert pop() == (due, "timer")
        assert clock() >= due
    assert len(readings) < 30


def test_several_consumers_each_get_a_due_entry():
    async def main():
        q, now = sbpq.Queue(), time.monotonic()
        consumers = [await started(q.pop_due_async()) for _ in range(20)]
        q.push_many([now + 0.02 + n // 4 / 100 for n in range(20)])
        served = await asyncio.wait_for(asyncio.gather(*consumers), 10)
        assert [item for _, item in served] == list(range(20))

    asyncio.run(main())


def test_due_on_the_manual_clock(waiting):
    q = sbpq.Queue(manual_clock=True, fair_pops=True)
    q.push_many([5, 7, 9, math.nan])
    consumers = [waiting(q.pop_due_wait) for _ in range(3)]
    q.set_time(7)
    assert [each.result(10) for each in consumers[:2]] == [(5, 0), (7, 1)]
    q.close()
    assert (type(consumers[2].exception(10)), len(q)) == (sbpq.Closed, 2)


@pytest.mark.parametrize("priority", [math.inf, math.nan, 1e300])
def test_a_time_that_never_comes(priority):
    q = sbpq.Queue()
    q.push(priority, None)
    with pytest.raises(TimeoutError):
        q.pop_due_wait(0.01)


def test_a_reversed_queue_has_no_due_entries():
    with pytest.raises(ValueError, match="reverse"):
        sbpq.Queue(reverse=True).pop_due_wait(0)
