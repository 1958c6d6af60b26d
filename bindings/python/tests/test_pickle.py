"""Pickles, of this release and of those before it."""

import copy
import math
import pickle
import pickletools
from pathlib import Path

import pytest

import sbpq

# Written once, from `sample()` with protocol 4. Never regenerate it: a new version adds a file.
VERSION_1 = Path(__file__).parent / "data" / "version-1.pickle"


def sample():
    q = sbpq.Queue(10, max_weight=100, quota_evicts=True, on_drop=slice)
    q.push(1_800_000_000_000_000_001, "nanoseconds", sequence=1)
    q.push(2, "first tie", tenant=7, sequence=2)
    q.push_with_id(2.0, "second tie", tenant=7, weight=30, sequence=3)
    q.push(-0.5, {"a": [1]}, sequence=4)
    q.push(math.inf, None, sequence=5)
    q.set_quota(7, 1)
    q.set_quota(8, None)
    q.default_quota = 4
    q.close()
    return q


def assert_is_sample(q):
    assert repr([entry._replace(id=entry.id is not None)[:] for entry in q.entries()]) == repr(
        [
            (-0.5, {"a": [1]}, 4, False, 0, 1),
            (2, "first tie", 2, False, 7, 1),
            (2.0, "second tie", 3, True, 7, 30),
            (1_800_000_000_000_000_001, "nanoseconds", 1, False, 0, 1),
            (math.inf, None, 5, False, 0, 1),
        ]
    )
    assert (q.capacity, q.max_weight, q.default_quota) == (10, 100, 4)
    assert (q.priority_type, q.quota_evicts, q.closed, q.on_drop) == ("mixed", True, True, slice)
    assert {tenant: q.tenant_stats(tenant).quota for tenant in q.tenants()} == {0: 4, 7: 1, 8: None}


def test_a_stored_version_1_pickle_opens():
    assert_is_sample(pickle.loads(VERSION_1.read_bytes()))


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_round_trip(protocol):
    assert_is_sample(pickle.loads(pickle.dumps(sample(), protocol)))


def test_a_pickle_names_nothing_private():
    strings = [
        value
        for _, value, _ in pickletools.genops(pickle.dumps(sample()))
        if isinstance(value, str)
    ]
    assert [each for each in strings if "sbpq" in each] == ["sbpq"]


def test_a_later_version_is_refused():
    create, arguments, (_, fields) = sample().__reduce__()
    with pytest.raises(pickle.UnpicklingError, match="upgrade sbpq"):
        create(*arguments).__setstate__((2, fields))


@pytest.mark.parametrize("first_sequence", [0, 2**62 - 1])
def test_ties_stay_in_order_and_new_ones_go_behind(first_sequence):
    q = sbpq.Queue(priority_type="uint64")
    q.push(2**64 - 2, -1, sequence=first_sequence)
    q.push_many([2**64 - 2] * 300)
    q = pickle.loads(pickle.dumps(q))
    q.push(2**64 - 2, 300)
    assert [item for _, item in q] == list(range(-1, 301))


def test_an_item_may_refer_to_its_queue():
    q = sbpq.Queue()
    q.push(1, [q])
    for twin in (pickle.loads(pickle.dumps(q)), copy.deepcopy(q)):
        assert twin.peek()[1][0] is twin
    assert copy.copy(q).peek()[1] is q.peek()[1]


def test_records_and_errors_pickle():
    q = sample()
    records = [q.entries()[0], q.stats(), q.tenant_stats(7)]
    assert pickle.loads(pickle.dumps(records)) == records
    assert type(pickle.loads(pickle.dumps(sbpq.Full("no room")))) is sbpq.Full
