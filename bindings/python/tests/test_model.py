"""Seeded random calls against a sorted list, with every reference counted."""

import math
import random
import sys

import pytest

import sbpq


class Item:
    pass


@pytest.mark.parametrize("capacity", [0, 1, 7, 700])
@pytest.mark.parametrize("wide", [2**60 + 1, 1e300])
def test_against_a_sorted_list(capacity, wide):
    rng = random.Random(capacity)
    special = [wide, -wide, math.inf, -math.inf, 2**53, -(2.0**53), 5e-324]
    things = [Item() for _ in range(50)]
    before = [sys.getrefcount(thing) for thing in things]
    dropped, model, evicted = [], [], []
    q = sbpq.Queue(capacity, on_drop=lambda entry, _: dropped.append(entry[:2]))

    def priority():
        return rng.choice([rng.randint(-9, 9), rng.randint(-18, 18) / 2, rng.choice(special)])

    def insert(entry):
        model.append(entry)
        model.sort(key=lambda each: each[0])
        if len(model) <= capacity:
            return True
        worst = model.pop()
        if worst is not entry:
            evicted.append(worst[:2])
        return worst is not entry

    def step():
        p, thing, action = priority(), rng.choice(things), rng.randrange(20)
        with_ids = [place for place, entry in enumerate(model) if entry[2]]
        if action < 6:
            assert q.push(p, thing) == insert((p, thing, None))
        elif action < 10:
            try:
                entry_id = q.push_with_id(p, thing)
            except sbpq.Full:
                entry_id = None
            assert insert((p, thing, entry_id)) == bool(entry_id)
        elif action < 12:
            batch = [priority() for _ in range(rng.randrange(9))]
            expected = sum(insert((each, thing, None)) for each in batch)
            assert q.push_many(batch, [thing] * len(batch)) == expected
        elif action < 14 and model:
            assert q.pop() == model.pop(0)[:2]
        elif action < 15 and model:
            assert q.pop_worst() == model.pop()[:2]
        elif action < 16:
            due = [entry[:2] for entry in model[:3] if entry[0] <= p]
            assert q.pop_up_to(p, 3) == due
            del model[: len(due)]
        elif action < 17 and with_ids:
            entry = model.pop(rng.choice(with_ids))
            assert q.cancel(entry[2])[:2] == entry[:2]
        elif with_ids:
            place = rng.choice(with_ids)
            old, thing, entry_id = model[place]
            assert q.reprioritize(entry_id, p)
            model[place] = (p, thing, entry_id)
            if p != old:
                insert(model.pop(place))

    for index in range(3000):
        step()
        if index % 50 == 0:
            assert [(p, type(p), item) for p, item in q] == [
                (p, type(p), item) for p, item, _ in model
            ]
    assert dropped == evicted
    for holder in (q, dropped, model, evicted):
        holder.clear()
    assert [sys.getrefcount(thing) for thing in things] == before
