"""References, the garbage collector, callbacks that misbehave, and interpreter exit."""

import contextlib
import copy
import functools
import gc
import sys
import weakref

import pytest

import sbpq


class Thing:
    pass


class Finalized:
    def __init__(self, action):
        self.action = action

    def __del__(self):
        self.action()


WAYS_OUT = {
    "pop": lambda q, _: q.pop(),
    "pop_many": lambda q, _: q.pop_many(),
    "pop_wait": lambda q, _: q.pop_wait(),
    "cancel": lambda q, entry_id: q.cancel(entry_id) or q.pop_entry(),
    "push": lambda q, _: q.push(0, None),
    "push with a tenant": lambda q, _: q.push(0, None, tenant=1),
    "push_displace": lambda q, _: q.push_displace(0, None),
    "push_many": lambda q, _: q.push_many([0]),
    "remove_if": lambda q, _: q.remove_if(lambda _: True),
    "capacity": lambda q, _: setattr(q, "capacity", 0),
    "max_weight": lambda q, _: setattr(q, "max_weight", 0),
    "remove_tenant": lambda q, _: q.remove_tenant(0),
    "pop_due_wait": lambda q, _: q.pop_due_wait(clock=lambda: 9),
    "pop_many by weight": lambda q, _: q.pop_many(max_weight=1),
    "clear": lambda q, _: q.clear(),
}


@pytest.mark.parametrize("leave", WAYS_OUT.values(), ids=WAYS_OUT.keys())
@pytest.mark.parametrize("push", [sbpq.Queue.push, sbpq.Queue.push_with_id])
@pytest.mark.parametrize("on_drop", [None, lambda *_: None])
def test_one_reference_is_held_while_an_item_is_queued(leave, push, on_drop):
    q, thing = sbpq.Queue(1, on_drop=on_drop), Thing()
    alone = sys.getrefcount(thing)
    entry_id = push(q, 1, thing)
    with contextlib.suppress(sbpq.Full):
        push(q, 2, thing)
    q.push_many([3], [thing])
    assert q.peek() == q.entries()[0][:2] == next(iter(copy.copy(q)))
    assert sys.getrefcount(thing) == alone + 1
    leave(q, entry_id)
    assert sys.getrefcount(thing) == alone


@pytest.mark.parametrize("leave", WAYS_OUT.values(), ids=WAYS_OUT.keys())
def test_a_finalizer_may_call_the_queue_and_raise(leave, unraisable):
    def action():
        q.capacity = q.max_weight = None
        q.push(-1, "from the finalizer")
        gc.collect(0)
        raise ZeroDivisionError

    q = sbpq.Queue(1)
    leave(q, q.push_with_id(1, Finalized(action)))
    assert (q.peek()[1], unraisable) == ("from the finalizer", [ZeroDivisionError])


def test_a_handler_may_call_the_queue_and_raise(unraisable):
    def on_drop(entry, _):
        seen.append((entry.item, len(q)))
        if entry.item == "b":
            q.push(0, "d")
        raise ZeroDivisionError

    seen, q = [], sbpq.Queue(2, on_drop=on_drop)
    q.push_many([2, 3], "ab")
    assert q.push(1, "c")
    assert (seen, unraisable) == ([("b", 2), ("a", 2)], [ZeroDivisionError] * 2)
    assert list(q) == [(0, "d"), (1, "c")]


def test_ctrl_c_in_a_handler_reaches_the_caller_after_every_drop():
    def on_drop(entry, _):
        seen.append(entry.item)
        raise KeyboardInterrupt

    seen, q = [], sbpq.Queue(on_drop=on_drop)
    q.push_many([1, 2, 3])
    with pytest.raises(KeyboardInterrupt):
        q.clear()
    assert seen == [0, 1, 2]


def test_a_handler_that_never_stops_pushing_meets_the_recursion_limit(program):
    output = program("""
        import sys, sbpq
        sys.unraisablehook = id
        q = sbpq.Queue(1, on_drop=lambda entry, _: q.push(entry.priority - 2, None))
        q.push(1, None)
        print(q.push(0, None), len(q))
    """)
    assert output == "True 1\n"


def test_the_collector_is_told_of_each_reference_once():
    things = [Thing() for _ in range(1000)]
    q = sbpq.Queue(on_drop=print)
    q.push_many([0.5] * 900, things[:900])
    for thing in things[900:]:
        q.push_with_id(1, thing)
    q.push_many(range(100))
    q.push(2, None, key=(key := Thing()))
    expected = [sbpq.Queue, print, None, key, *things]
    assert sorted(map(id, gc.get_referents(q))) == sorted(map(id, expected))


def test_the_collector_does_not_walk_a_queue_that_cannot_be_in_a_cycle():
    q = sbpq.Queue()
    q.push_many(range(3), ["text", 0.5, None])
    assert gc.get_referents(q) == [sbpq.Queue]


@pytest.mark.parametrize(
    "tie",
    [
        lambda q: q.push(1, q),
        lambda q: q.push_with_id(1, (q,)),
        lambda q: q.push_many([1], [[q]]),
        lambda q: q.push(1, iter(q)) and q.push(1, q.pop),
        lambda q: q.push(1, None, key=q),
        lambda q: setattr(q, "on_drop", q.push),
    ],
)
def test_cycles_are_collected(tie):
    # A weak reference would not do: the collector clears those before it breaks a cycle.
    q, thing = sbpq.Queue(), object()
    alone = sys.getrefcount(thing)
    q.push(0, thing)
    tie(q)
    del q
    gc.collect()
    assert sys.getrefcount(thing) == alone


def test_a_finalizer_may_bring_a_collected_queue_back():
    saved, q = [], sbpq.Queue()
    q.push(1, Finalized(lambda q=q: saved.append(q)))
    del q
    gc.collect()
    assert saved[0].push(0, "alive")
    assert len(saved[0]) == 2


def test_a_dying_queue_releases_its_items_quietly_and_cannot_be_reached():
    seen = []
    q = sbpq.Queue(on_drop=lambda *report: seen.append(report))
    reference = weakref.ref(q)
    q.push(1, Finalized(lambda: (gc.collect(), seen.append(reference()))))
    del q
    assert seen == [None]


def test_collections_that_empty_the_queue_during_a_listing(program):
    output = program("""
        import gc, sbpq
        q = sbpq.Queue()
        for read in (list, sbpq.Queue.entries, sbpq.Queue.pop_many):
            gc.callbacks.clear()
            q.push_many(range(5000), [[n] for n in range(5000)])
            gc.collect()
            gc.callbacks.append(lambda *_: q.clear())
            print([entry[1] for entry in read(q)] == [[n] for n in range(5000)])
            q.clear()
    """)
    assert output == "True\n" * 3


def test_a_long_chain_of_queues_does_not_overflow_the_stack(program):
    output = program("""
        import sbpq
        chain = None
        for _ in range(100_000):
            q = sbpq.Queue(1)
            q.push(0, chain)
            chain = q
        del q, chain
        print("freed")
    """)
    assert output == "freed\n"


def test_exit_with_entries_waiters_and_a_busy_handler(program):
    output = program("""
        import threading, time, sbpq
        class Item:
            def __del__(self, len=len):
                len(self.queue)
        q = sbpq.Queue(on_drop=print)
        item = Item()
        item.queue = q
        q.push(1, item)
        full, busy = sbpq.Queue(1), sbpq.Queue(1, on_drop=lambda *_: time.sleep(0))
        full.push(0, None)
        def evict():
            for n in range(10**9):
                busy.push(-n, None)
        def poll(q=sbpq.Queue()):
            while True:
                try: q.pop_wait(0.0001)
                except TimeoutError: pass
        for target in (sbpq.Queue().pop_wait, lambda: full.push_wait(0, None), evict, poll):
            threading.Thread(target=target, daemon=True).start()
        time.sleep(0.05)
        print("done")
    """)
    assert output == "done\n"


@pytest.mark.skipif(sys.platform != "linux", reason="limits the address space")
@pytest.mark.parametrize("push", ["push", "push_with_id"])
@pytest.mark.parametrize("megabytes", [20, 23, 26, 29])
def test_running_out_of_memory_loses_nothing(program, push, megabytes):
    output = program(f"""
        import resource, sbpq
        with open("/proc/self/statm") as statm:
            used = int(statm.read().split()[0]) * resource.getpagesize()
        q, unlimited = sbpq.Queue(), resource.getrlimit(resource.RLIMIT_AS)
        resource.setrlimit(resource.RLIMIT_AS, (used + {megabytes} * 10**6, unlimited[1]))
        try:
            while True:
                q.{push}(1, None)
        except MemoryError:
            pass
        try:
            list(q)
        except MemoryError:
            resource.setrlimit(resource.RLIMIT_AS, unlimited)
            print(len(q) == q.stats().admitted > 0, q.pop())
    """)
    assert output == "True (1, None)\n"


async def coroutine_function(*_):
    pass


def generator_function(*_):
    yield


class AsyncCallable:
    async def __call__(self, *_):
        pass


@pytest.mark.parametrize(
    "never_run",
    [
        coroutine_function,
        generator_function,
        functools.partial(coroutine_function, 1),
        AsyncCallable(),
        AsyncCallable().__call__,
    ],
)
def test_a_callback_that_a_call_would_not_run_is_refused(never_run):
    q = sbpq.Queue()
    q.push(1, "a")
    for use in (
        lambda: sbpq.Queue(on_drop=never_run),
        lambda: setattr(q, "on_drop", never_run),
        lambda: q.remove_if(never_run),
    ):
        with pytest.raises(TypeError, match="plain function"):
            use()
    assert (len(q), q.on_drop) == (1, None)


def test_a_coroutine_behind_a_lambda_is_an_error_too(unraisable):
    q = sbpq.Queue(on_drop=lambda *report: coroutine_function(*report))
    q.push(1, "a")
    with pytest.raises(TypeError, match="plain function"):
        q.remove_if(lambda entry: coroutine_function(entry))
    q.clear()
    assert unraisable == [TypeError]


@pytest.mark.skipif(sys.platform != "linux", reason="reads the resident memory")
def test_memory_stays_flat_while_handlers_overlap(program):
    output = program("""
        import resource, threading, sbpq
        def resident():
            with open("/proc/self/statm") as statm:
                return int(statm.read().split()[1]) * resource.getpagesize()
        # At every moment at least one thread is inside the handler.
        def on_drop(entry, _):
            if entry.item == 0:
                gates.append(gate := threading.Event())
                inside.release()
                gate.wait()
        gates, inside, q = [], threading.Semaphore(0), sbpq.Queue(on_drop=on_drop)
        sizes = []
        for _ in range(100):
            q.push_many(range(5000))
            threading.Thread(target=q.clear).start()
            inside.acquire()
            while len(gates) > 1:
                gates.pop(0).set()
            sizes.append(resident())
        gates.pop().set()
        print(sizes[-1] - sizes[20] < 8_000_000)
    """)
    assert output == "True\n"


def test_a_second_interpreter_cannot_import_the_package(program):
    pytest.importorskip("_testcapi")
    output = program("""
        import _testcapi, sbpq
        _testcapi.run_in_subinterp(
            "try: import sbpq\\nexcept ImportError as error: print(error, flush=True)"
        )
        q = sbpq.Queue()
        q.push(1, "a")
        print(q.stats().len, q.pop_entry().item)
    """)
    assert output == "sbpq can be imported by only one interpreter in a process\n1 a\n"
