"""Keys, and replacing an entry in one step."""

import gc
import random
import sys

import pytest

import sbpq


class Colliding:
    def __init__(self, value, on_compare=None):
        self.value, self.on_compare = value, on_compare

    def __hash__(self):
        return 7

    def __eq__(self, other):
        if action := self.on_compare or other.on_compare:
            self.on_compare = other.on_compare = None
            action()
        return self.value == other.value


def test_replace():
    heard = []
    q = sbpq.Queue(max_weight=5, on_drop=lambda it, why: heard.append((it.key, it.item, why)))
    assert q.push(1, "first", key="k")
    assert not q.push(0, "not asked to", key="k")
    assert not q.push(1, "no better", key="k", replace="if_better")
    assert not q.push(0, "too heavy", key="k", replace=True, weight=6)
    with pytest.raises(sbpq.Duplicate):
        q.push_with_id(0, "not asked to", key="k")
    assert (list(q), heard) == ([(1, "first")], [])
    assert q.push(5, "worse", key="k", replace=True)
    assert q.push(4.5, "better", key="k", replace="if_better")
    assert heard == [("k", "first", "replaced"), ("k", "worse", "replaced")]
    assert (list(q), q.stats().replaced) == ([(4.5, "better")], 2)


def test_find_and_discard():
    q = sbpq.Queue()
    q.push(1, "a", key=1)
    q.push(2, "b")
    found = q.find(1.0)
    assert (found.item, found.key, q.entries()[1].key) == ("a", 1, None)
    assert isinstance(found, sbpq.Entry)
    assert repr(found).endswith("weight=1, key=1)")
    assert q.reprioritize(found.id, 3.5)
    assert q.discard(True)[:2] == (3.5, "a")
    assert (q.find(1), q.discard(1), q.find(None), len(q)) == (None, None, None, 1)


def test_replace_by_id_and_keep_the_place():
    q = sbpq.Queue()
    a = q.push_with_id(5, "a", sequence=100)
    q.push(1, "b", sequence=200)
    assert q.reprioritize(a, 7.0, if_better=True)
    assert repr(q.get(a).priority) == "5"
    assert q.reprioritize(a, 1, keep_sequence=True)
    assert q.push(1, "new a", replaces=a, keep_sequence=True)
    assert [(entry.item, entry.sequence) for entry in q.entries()] == [("new a", 100), ("b", 200)]
    assert not q.push(1, "late", replaces=a)
    with pytest.raises(sbpq.NotFound):
        q.push_with_id(1, "late", replaces=a)
    with pytest.raises(ValueError, match="sequence"):
        q.push(1, "taken", key="k", replace=True, sequence=200)


@pytest.mark.parametrize("make_key", [Colliding, lambda n: n - 20, lambda n: f"key {n}"])
def test_against_a_dict(make_key):
    rng, model = random.Random(1), {}
    q = sbpq.Queue(25, on_drop=lambda it, why: why == "evicted" and model.pop(it.key))
    for step in range(3000):
        key, priority, action = make_key(rng.randrange(40)), rng.randrange(1000), rng.randrange(5)
        if action == 0:
            assert bool(q.discard(key)) == bool(model.pop(key, None))
        elif action == 1 and q:
            entry = q.pop_entry()
            assert model.pop(entry.key) == entry[:2]
        else:
            old = model.get(key)
            admitted = q.push(priority, step, key=key, replace="if_better")
            assert old is None or admitted == (priority < old[0])
            if admitted:
                model[key] = (priority, step)
        assert len(q) == len(model)
    assert all(q.find(key)[:2] == pair for key, pair in model.items())


def test_a_comparison_may_change_the_queue():
    q = sbpq.Queue()
    q.push(1, "other", key=Colliding(1))
    sneak = Colliding(2, lambda: (q.clear(), q.push(2, "sneaked in", key=Colliding(2))))
    assert q.push(3, "last", key=sneak, replace=True)
    assert list(q) == [(3, "last")]


def test_a_comparison_that_raises_changes_nothing():
    q = sbpq.Queue()
    q.push(1, "a", key=Colliding(1))
    with pytest.raises(ZeroDivisionError):
        q.push(0, "b", key=Colliding(1, lambda: 1 / 0), replace=True)
    assert list(q) == [(1, "a")]


@pytest.mark.parametrize(
    "leave",
    [
        sbpq.Queue.pop,
        sbpq.Queue.pop_many,
        sbpq.Queue.pop_wait,
        sbpq.Queue.clear,
        lambda q: q.pop_many(max_weight=1),
        lambda q: q.cancel(q.entries()[0].id),
        lambda q: q.push_displace(0, None),
        lambda q: q.push_many([0]),
        lambda q: q.set_time(1),
    ],
)
def test_a_key_leaves_with_its_entry_and_its_finalizer_may_call_the_queue(leave):
    class Key:
        def __del__(self):
            gc.collect(0)
            seen.append(q.push(-1, None))

    seen, q = [], sbpq.Queue(1, manual_clock=True)
    q.push(1, None, key=Key(), ttl=1)
    leave(q)
    assert seen == [True]


def test_a_refused_key_is_not_kept():
    q, key = sbpq.Queue(0), object()
    alone = sys.getrefcount(key)
    assert not q.push(1, None, key=key)
    assert sys.getrefcount(key) == alone
