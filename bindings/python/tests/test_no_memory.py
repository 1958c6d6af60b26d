"""Running out of memory loses no entry, and does not end the process."""

import gc
import sys

import pytest

import sbpq

# Large, so that every number in a result needs memory.
BIG = 2**40
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="limits the address space")


def starved(call, q, first):
    """Calls with Python's allocations failing from the `first` on. Gives MemoryError if it did."""
    testcapi = pytest.importorskip("_testcapi")
    restore = testcapi.remove_mem_hooks
    gc.collect(0)
    # Empties the free lists, from which a result could come without an allocation.
    hoard = [((n, n), (n,), (n,) * 6, n + 0.5, []) for n in range(2100)]
    # CPython makes a frame's object when an exception first reaches it, and must not fail at that.
    sys._getframe()
    testcapi.set_nomemory(first)
    try:
        return call(q)
    except MemoryError:
        return MemoryError
    finally:
        restore()
        del hoard


def attempts(call, make):
    """Each failure of the call in turn, and last its success, as (queue, state before, result)."""
    for first in range(500):
        q = make()
        before = state(q)
        result = starved(call, q, first)
        yield q, before, result
        if result is not MemoryError:
            assert first > 0, "no allocation was made to fail"
            return
    pytest.fail("the call never succeeded")


def state(q):
    return q.entries(), q.stats()._replace(memory_bytes=0, rejected_full=0)


def full(**options):
    q = sbpq.Queue(5, **options)
    q.push_many([BIG, BIG + 0.5, BIG + 9], range(BIG, BIG + 3))
    q.push(BIG + 1, ["heavy"], tenant=BIG, weight=BIG, key=KEY)
    IDS[:] = [q.push_with_id(BIG + 2, ["with an id"])]
    return q


def comparable(result):
    return result._replace(id=None) if isinstance(result, sbpq.Entry) else result


IDS = []
KEY = "key"
LATE = 2 * BIG
WHOLE_OR_NOTHING = {
    "pop": sbpq.Queue.pop,
    "pop_worst": sbpq.Queue.pop_worst,
    "pop_entry": sbpq.Queue.pop_entry,
    "pop_many": sbpq.Queue.pop_many,
    "pop_up_to": lambda q: q.pop_up_to(2.0**40 + 2),
    "pop_wait": sbpq.Queue.pop_wait,
    "cancel": lambda q: q.cancel(IDS[0]),
    "pop_due_wait": lambda q: q.pop_due_wait(clock=LATE.__int__),
    "discard": lambda q: q.discard(KEY),
    "find": lambda q: q.find(KEY),
    "push_displace, refused": lambda q: q.push_displace(2**50, None),
    "remove_if": lambda q: q.remove_if(bool),
    "peek": sbpq.Queue.peek,
    "peek_many": sbpq.Queue.peek_many,
    "get": lambda q: q.get(IDS[0]),
    "tenants": sbpq.Queue.tenants,
    "tenant_stats": lambda q: q.tenant_stats(BIG),
    "stats": lambda q: q.stats()[:3],
    "priority_type": lambda q: q.priority_type,
    "repr": repr,
}


@pytest.mark.parametrize("call", WHOLE_OR_NOTHING.values(), ids=WHOLE_OR_NOTHING.keys())
def test_a_call_without_memory_for_its_result_changes_nothing(call):
    expected = comparable(call(full()))
    for q, before, result in attempts(call, full):
        assert gc.isenabled()
        if result is MemoryError:
            assert state(q) == before
        else:
            assert comparable(result) == expected


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (IndexError, sbpq.Queue.pop),
        (TimeoutError, lambda q: q.pop_wait(0)),
        (sbpq.Full, lambda q: q.push_with_id(1, None)),
        (OverflowError, lambda q: q.push(2**62, None)),
        (TypeError, lambda q: q.push("high", None)),
        (TimeoutError, lambda q: q.pop_wait(0.001)),
    ],
)
def test_an_error_without_memory_becomes_a_memory_error(error, call):
    with pytest.raises(error):
        list(attempts(call, lambda: sbpq.Queue(0)))


@pytest.mark.parametrize(
    "push", [lambda q: q.push_with_id(0, "new"), lambda q: q.push_wait(0, "new", with_id=True)]
)
def test_an_entry_is_queued_only_if_its_id_is_returned(push):
    for q, _, result in attempts(push, sbpq.Queue):
        assert [entry.id for entry in q.entries()] == ([] if result is MemoryError else [result])


@pytest.mark.parametrize("options", [{"fair_pops": True}, {}])
def test_a_pop_in_turns_or_by_weight_returns_all_that_it_took(options):
    everything, sizes = list(full()), set()
    for first in range(40):
        q = full(**options)
        taken = starved(lambda q: q.pop_many(max_weight=LATE), q, first)
        taken = [] if taken is MemoryError else taken
        assert sorted([*taken, *q], key=repr) == sorted(everything, key=repr)
        sizes.add(len(taken))
    assert {0, 1, 5} <= sizes


@pytest.mark.parametrize("quota", [1, None])
def test_a_displaced_entry_is_queued_returned_or_reported(quota):
    def make():
        heard.clear()
        q = sbpq.Queue(
            2, default_quota=quota, quota_evicts=True, on_drop=lambda it, _: heard.append(it)
        )
        q.push(BIG, "own")
        q.push(BIG + 1, "worst", tenant=1)
        return q

    heard = []
    for q, _, result in attempts(lambda q: q.push_displace(0, "new"), make):
        q.expire()
        returned = [] if result is MemoryError else [result]
        seen = sorted(entry[1] for entry in [*q, *heard, *returned])
        assert seen in (["own", "worst"], ["new", "own", "worst"])


@pytest.mark.parametrize("first", range(0, 40, 3))
def test_a_drop_without_memory_for_its_report_is_reported_later(first):
    q = full()
    expected = q.entries()
    slots = iter(range(len(expected)))
    heard = [None] * len(expected)

    def on_drop(entry, _):
        heard[next(slots)] = entry

    q.on_drop = on_drop
    assert starved(sbpq.Queue.clear, q, first) is None
    assert first > 0 or heard == [None] * len(expected)
    q.push(0, None)
    assert heard == expected


def test_an_unreported_drop_is_released_with_its_queue():
    thing = object()
    alone = sys.getrefcount(thing)
    q = sbpq.Queue(on_drop=slice)
    q.push(BIG, (q, thing))
    starved(sbpq.Queue.clear, q, 0)
    assert (len(q), sys.getrefcount(thing)) == (0, alone + 1)
    del q
    gc.collect()
    assert sys.getrefcount(thing) == alone


def test_a_pop_leaves_the_collector_off_if_it_was():
    q = full()
    gc.disable()
    try:
        q.pop_entry()
        assert not gc.isenabled()
    finally:
        gc.enable()


@linux_only
@pytest.mark.parametrize(
    "call",
    [
        "q.remove_if(bool)",
        "q.pop_many()",
        "q.pop_up_to(SIZE)",
    ],
)
def test_a_large_call_in_a_small_address_space_changes_nothing(program, call):
    output = program(f"""
        import resource, sbpq
        SIZE = 300_000
        q = sbpq.Queue(SIZE)
        q.push_many(range(1, SIZE + 1))
        before, unlimited = q.stats(), resource.getrlimit(resource.RLIMIT_AS)
        with open("/proc/self/statm") as statm:
            used = int(statm.read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 10**6, unlimited[1]))
        try:
            {call}
        except MemoryError:
            resource.setrlimit(resource.RLIMIT_AS, unlimited)
            print(q.stats() == before, list(q) == [(n + 1, n) for n in range(SIZE)])
            {call}
            print(len(q) <= 1)
    """)
    assert output == "True True\nTrue\n"


@linux_only
@pytest.mark.parametrize("call", ["q.push(0, None, weight=SIZE)", "q.clear()", "q.set_time(1)"])
def test_dropping_any_number_of_entries_needs_no_memory(program, call):
    output = program(f"""
        import resource, sbpq
        SIZE, heard = 300_000, 0
        def on_drop(*_):
            global heard
            heard += 1
        q = sbpq.Queue(max_weight=SIZE, manual_clock=True, on_drop=on_drop)
        for priority in range(1, SIZE + 1):
            q.push(priority, None, ttl=1)
        with open("/proc/self/statm") as statm:
            used = int(statm.read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 3 * 10**6, resource.RLIM_INFINITY))
        {call}
        print(heard)
    """)
    assert output == "300000\n"


@linux_only
@pytest.mark.parametrize(
    "call", ["q.push(0, None, key=1)", "q.push_many(better)", "q.push_wait(0, None, 1)"]
)
def test_a_small_call_with_the_heap_used_up_changes_nothing(program, call):
    output = program(f"""
        import ctypes, resource, sbpq
        def attempt():
            for size in sizes:
                while malloc(size):
                    pass
            try:
                {call}
            except MemoryError:
                return True
        q, better = sbpq.Queue(1), [0]
        q.push_wait(1, "kept", sequence=1)
        malloc, sizes = ctypes.CDLL(None).malloc, [2**16, *range(1024, 0, -8)]
        malloc.restype = ctypes.c_void_p
        unlimited = resource.getrlimit(resource.RLIMIT_AS)
        resource.setrlimit(resource.RLIMIT_AS, (0, unlimited[1]))
        failed = attempt()
        resource.setrlimit(resource.RLIMIT_AS, unlimited)
        print(failed, list(q))
    """)
    assert output == "True [(1, 'kept')]\n"
