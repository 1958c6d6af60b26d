"""The methods, one at a time."""

import sys
import weakref

import pytest

import sbpq


def filled(*pairs, capacity=None, **options):
    q = sbpq.Queue(capacity, **options)
    for pair in pairs:
        q.push(*pair)
    return q


def items(q):
    return "".join(item for _, item in q)


def test_full_queue_admits_only_a_better_entry():
    q = filled((5, "a"), (5, "b"), capacity=2)
    assert q.push(6, "c") is False
    assert q.push(5, "d") is False
    assert q.push(4, "e") is True
    assert list(q) == [(4, "e"), (5, "a")]


@pytest.mark.parametrize("method", ["pop", "pop_worst", "pop_entry", "peek", "peek_worst"])
@pytest.mark.parametrize("closed", [False, True])
def test_empty_queue_raises_index_error(method, closed):
    q = sbpq.Queue(1)
    if closed:
        q.close()
    with pytest.raises(IndexError, match="empty"):
        getattr(q, method)()


def test_both_ends_and_iteration():
    q = filled((2, "c"), (1, "a"), (2, "d"), (1, "b"))
    assert (len(q), bool(q), bool(sbpq.Queue())) == (4, True, False)
    assert (q.peek(), q.peek_worst()) == ((1, "a"), (2, "d"))
    assert (items(q), items(reversed(q)), items(q.peek_many(3))) == ("abcd", "dcba", "abc")
    assert (q.pop(), q.pop_worst()) == ((1, "a"), (2, "d"))
    assert q.pop_entry(worst=True).item == "c"


def test_iteration_is_over_a_snapshot():
    q = filled(*((n, n) for n in range(1000)))
    assert [(item, q.pop_many(2))[0] for _, item in q] == list(range(1000))


def test_items_are_never_compared_hashed_or_tested():
    class Touchy:
        __lt__ = __gt__ = __eq__ = __hash__ = __bool__ = None

    first, second = Touchy(), Touchy()
    q = filled((1, first), (1, second), (1, None))
    assert q.pop()[1] is first
    assert q.pop()[1] is second
    assert q.pop() == (1, None)


def test_repr():
    assert repr(sbpq.Queue()) == "<sbpq.Queue len=0 []>"
    q = filled(*((n, "x") for n in range(7)), capacity=9, priority_type="int64")
    q.close()
    shown = "(0, 'x'), (1, 'x'), (2, 'x'), (3, 'x'), (4, 'x'), ..."
    assert repr(q) == f"<sbpq.Queue len=7 capacity=9 int64 closed [{shown}]>"
    q = sbpq.Queue()
    q.push(1, q)
    assert repr(q) == "<sbpq.Queue len=1 [(1, <sbpq.Queue ...>)]>"


def test_capacities_at_the_extremes():
    assert not sbpq.Queue(0).push(0, "a")
    for capacity in (2**40, sys.maxsize, None):
        q = filled((1, "a"), capacity=capacity)
        assert (q.capacity, len(q)) == (capacity, 1)
        assert sys.getsizeof(q) < 100_000


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda q: sbpq.Queue(-1), ValueError),
        (lambda q: sbpq.Queue(2**64), ValueError),
        (lambda q: sbpq.Queue(1.5), TypeError),
        (lambda q: sbpq.Queue(priority_type="float"), ValueError),
        (lambda q: sbpq.Queue(on_drop=3), TypeError),
        (lambda q: setattr(q, "capacity", -1), ValueError),
        (lambda q: q.push(0, "b", tenant=-1), OverflowError),
        (lambda q: q.push(0, "b", tenant="acme"), TypeError),
        (lambda q: q.push(0, "b", weight=-1), OverflowError),
        (lambda q: q.push(0, "b", sequence=2**62), ValueError),
        (lambda q: q.push(1, "b", sequence=q.entries()[0].sequence), ValueError),
        (lambda q: q.pop_many(-1), ValueError),
        (lambda q: q.pop_up_to(float("nan")), ValueError),
        (lambda q: q.pop_wait(-1), ValueError),
        (lambda q: q.pop_wait(float("nan")), ValueError),
        (lambda q: q.merge([(0, "b")]), TypeError),
        (lambda q: q.remove_if(None), TypeError),
        (lambda q: q.reserve(2**62), MemoryError),
        (lambda q: q.push(0, "b", ttl=float("nan")), ValueError),
        (lambda q: q.push(0, "b", ttl="soon"), TypeError),
        (lambda q: q.push(0, "b", key=[]), TypeError),
        (lambda q: q.push(0, "b", replace=True), ValueError),
        (lambda q: q.push(0, "b", key=1, replace="always"), ValueError),
        (lambda q: q.push(0, "b", key=1, replaces=1), ValueError),
        (lambda q: q.push(0, "b", replaces=0), ValueError),
        (lambda q: q.push(0, "b", key=1, sequence=1, keep_sequence=True), ValueError),
        (lambda q: q.set_share(1, 0), ValueError),
        (lambda q: q.set_share(1, 2**32), ValueError),
        (lambda q: q.set_time(1), TypeError),
        (lambda q: q.entries(after=1), TypeError),
        (lambda q: q.pop_due_wait(0, clock=3), TypeError),
        (lambda q: q.__setstate__(q.__reduce__()[2]), ValueError),
    ],
)
def test_bad_arguments_change_nothing(call, error):
    q = filled((1, "a"), capacity=1)
    with pytest.raises(error):
        call(q)
    assert (list(q), q.capacity) == ([(1, "a")], 1)


def test_push_displace_returns_what_is_left_out():
    dropped = []
    q = sbpq.Queue(1, on_drop=lambda *report: dropped.append(report))
    assert q.push_displace(2, "a") is None
    assert q.push_displace(2, "b") == (2, "b")
    assert q.push_displace(1, "c") == (2, "a")
    assert (dropped, q.stats().evicted) == ([], 1)


def test_ids():
    q = sbpq.Queue(3)
    a, b = q.push_with_id(1, "a", tenant=7, weight=3), q.push_with_id(2, "b")
    assert q.get(a) == sbpq.Entry(1, "a", q.get(a).sequence, a, 7, 3)
    assert q.reprioritize(a, 2)
    assert items(q) == "ba"
    assert q.cancel(b).item == "b"
    q.push_with_id(2, "c")
    for stale in (b, 0, sbpq.Queue().push_with_id(2, "z")):
        assert (q.get(stale), q.cancel(stale), q.reprioritize(stale, 0)) == (None, None, False)
    assert items(q) == "ac"


def test_push_with_id_says_why_it_refuses():
    q = filled((1, "a"), capacity=1, default_quota=1)
    with pytest.raises(sbpq.OverQuota):
        q.push_with_id(0, "b")
    with pytest.raises(sbpq.Full):
        q.push_with_id(2, "b", tenant=1)
    assert (q.stats().rejected_quota, q.stats().rejected_full) == (1, 1)


def test_a_retry_keeps_its_place_only_with_its_sequence():
    q = filled((1, "a"), (1, "c"), (1, "d"))
    entry = q.pop_entry()
    q.push(entry.priority, entry.item, sequence=entry.sequence)
    assert items(q) == "acd"
    q.push(*q.pop())
    assert items(q) == "cda"


def test_tenants():
    q = sbpq.Queue(10, default_quota=1, quota_evicts=True)
    q.set_quota(9, 2)
    assert [q.push(p, i, tenant=9) for p, i in zip((5, 5, 5, 1), "abcd", strict=True)] == [
        True,
        True,
        False,
        True,
    ]
    assert q.push(1, "e", tenant=2**64 - 1)
    assert (items(q), q.tenants()) == ("dea", [0, 9, 2**64 - 1])
    assert q.tenant_stats(9) == sbpq.TenantStats(
        len=2,
        weight=2,
        quota=2,
        has_own_quota=True,
        admitted=3,
        rejected_full=0,
        rejected_quota=1,
        evicted=1,
    )
    q.unset_quota(9)
    q.default_quota = None
    assert (q.tenant_stats(9).quota, q.default_quota) == (None, None)


def test_weights_limits_and_drop_reasons():
    dropped = []
    q = sbpq.Queue(max_weight=10, on_drop=lambda entry, why: dropped.append((entry.item, why)))
    for priority, item in enumerate("abcde"):
        q.push(priority, item, weight=2)
    assert not q.push(3, "f", weight=3)
    assert q.push(0, "g", weight=3)
    q.max_weight = 8
    q.capacity = 2
    assert q.remove_if(lambda entry: entry.weight == 3) == 1
    q.clear()
    assert dropped == [*((item, "evicted") for item in "edcb"), ("g", "removed"), ("a", "cleared")]
    assert q.stats()._replace(memory_bytes=0) == sbpq.Stats(
        len=0,
        peak_len=5,
        weight=0,
        admitted=6,
        rejected_full=1,
        rejected_quota=0,
        popped=0,
        evicted=4,
        cancelled=0,
        removed=1,
        cleared=1,
        reprioritized=0,
        memory_bytes=0,
    )


def test_remove_if_removes_nothing_if_the_predicate_raises():
    q = filled((1, "a"), (0, "b"), (2, "c"))
    with pytest.raises(ZeroDivisionError):
        q.remove_if(lambda entry: 1 / (entry.priority - 2))
    assert items(q) == "bac"


def test_remove_if_spares_what_its_predicate_pushes():
    q = filled((1, "a"), (2, "b"))
    assert q.remove_if(lambda entry: q.push(0, "n") and q.pop_worst()) == 0
    assert items(q) == "nn"


def test_a_closed_queue_drains():
    q = filled((1, "a"))
    q.close()
    for push in (q.push, q.push_with_id, q.push_displace, q.push_wait):
        with pytest.raises(sbpq.Closed):
            push(0, "b")
    assert (q.closed, q.pop_wait()) == (True, (1, "a"))
    with pytest.raises(sbpq.Closed):
        q.pop_wait()


def test_reserve_and_trim():
    q = sbpq.Queue()
    q.reserve(100_000)
    reserved = sys.getsizeof(q)
    q.push_many(range(100_000))
    assert sys.getsizeof(q) == reserved
    q.pop_many(99_900)
    q.trim()
    assert sys.getsizeof(q) < reserved / 10


def test_merge():
    q, other = filled((1, "a"), (3, "b"), capacity=3), filled((1, "c"), (3, "d"))
    assert q.merge(other) == 1
    assert (items(q), items(other)) == ("acb", "cd")
    assert other.merge(other) == 2
    assert items(other) == "ccdd"


def test_merge_can_keep_sequences_and_keeps_tenants_and_weights():
    q, other = sbpq.Queue(), sbpq.Queue()
    q.push(1, "late", sequence=9)
    other.push(1, "early", sequence=4, tenant=2, weight=3)
    q.merge(other, keep_sequences=True)
    assert q.entries()[0] == sbpq.Entry(1, "early", 4, None, 2, 3)


def test_merge_checks_every_priority_first():
    q = sbpq.Queue(priority_type="int64")
    with pytest.raises(ValueError, match="priority_type"):
        q.merge(filled((1, "a"), (1.5, "b")))
    assert not q


def test_merge_keeps_keys_and_lives():
    q, other = sbpq.Queue(manual_clock=True), sbpq.Queue(manual_clock=True)
    q.set_time(50)
    q.push(1, "own", key="taken")
    other.push(2, "refused", key="taken")
    other.push(3, "new", key="free", ttl=2)
    assert (q.merge(other), q.find("free").item, q.time_to_expiry()) == (1, "new", 2)


def test_entries_page_from_a_position():
    q = filled(*((n // 7, n) for n in range(500)))
    pages = [q.entries(30)]
    while page := q.entries(30, after=pages[-1][-1]):
        pages.append(page)
    assert [entry for page in pages for entry in page] == q.entries()
    gone = q.pop_entry()
    assert q.entries(1, after=(gone.priority, gone.sequence)) == q.entries(1)


def test_pop_many_under_a_weight_budget():
    q = sbpq.Queue()
    for item, weight in zip("abcd", (3, 4, 5, 1), strict=True):
        q.push(0, item, weight=weight)
    assert items(q.pop_many(max_weight=8)) == "ab"
    with pytest.raises(sbpq.TooHeavy):
        q.pop_many(max_weight=4)
    assert items(q.pop_many(1, max_weight=100)) == "c"
    assert (items(q.pop_many(max_weight=1)), q.pop_many(max_weight=0)) == ("d", [])


def test_extend_is_nsmallest():
    words = [f"{n * 7919 % 1000}" for n in range(10_000)]
    q, numbers = sbpq.Queue(50), sbpq.Queue(2)
    assert q.extend(iter(words), key=len) == q.stats().admitted
    assert [word for _, word in q] == sorted(words, key=len)[:50]
    assert (numbers.extend([3, 1.5, 2, 9]), list(numbers)) == (3, [(1.5, 1.5), (2, 2)])


def test_extend_holds_only_what_is_queued():
    class Thing:
        pass

    def stream():
        for _ in range(5000):
            alive.add(thing := Thing())
            assert len(alive) <= 5
            yield thing

    alive, q = weakref.WeakSet(), sbpq.Queue(3)
    q.extend(stream(), key=id)
    assert len(alive) == 3


def test_extend_keeps_what_came_before_an_error():
    q = sbpq.Queue()
    with pytest.raises(TypeError):
        q.extend([1, 2, "three", 4])
    assert list(q) == [(1, 1), (2, 2)]
