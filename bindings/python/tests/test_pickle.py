"""Pickles, of this release and of those before it."""

import copy
import math
import pickle
import pickletools
import time
from pathlib import Path

import pytest

import sbpq

# Each was written once, with protocol 4, from `sample()` and from `second_sample()`.
# Never regenerate one: a new version adds a file.
VERSION_1 = Path(__file__).parent / "data" / "version-1.pickle"
VERSION_2 = VERSION_1.with_name("version-2.pickle")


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
        create(*arguments).__setstate__((3, fields))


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
    assert pickle.loads(pickle.dumps(second_sample()[0].find("k"))).key == "k"
    assert pickle.loads(pickle.dumps(records)) == records
    assert type(pickle.loads(pickle.dumps(sbpq.Full("no room")))) is sbpq.Full


COPIES = [copy.copy, copy.deepcopy, lambda q: pickle.loads(pickle.dumps(q))]


def second_sample():
    """A queue with all that version 2 adds, and the id that is also its entry's item's."""
    flags = {"reverse": True, "fair_pops": True, "fair_evicts": True, "manual_clock": True}
    q = sbpq.Queue(9, priority_type=sbpq.Fields(8, 48), default_weight_quota=50, **flags)
    q.set_time(100.5)
    item = []
    item.append(q.push_with_id((1, 2), item, tenant=7, weight=30))
    q.push((3, 4), "keyed", key="k", ttl=2)
    q.push((5, 6), "mortal", ttl=1.25)
    q.set_weight_quota(7, 10)
    q.set_weight_quota(8, None)
    q.set_share(9, 4)
    return q, item[0]


def assert_is_second_sample(q):
    assert (q.reverse, q.fair_pops, q.fair_evicts, q.manual_clock) == (True,) * 4
    assert (q.capacity, q.default_weight_quota, q.now()) == (9, 50, 100.5)
    assert q.priority_type == sbpq.Fields(8, 48)
    tenants = {tenant: q.tenant_stats(tenant) for tenant in q.tenants()}
    assert {tenant: (it.admitted, it.weight_quota, it.share) for tenant, it in tenants.items()} == {
        0: (2, 50, 1),
        7: (1, 10, 1),
        8: (0, None, 1),
        9: (0, 50, 4),
    }
    last = q.entries()[-1]
    assert (last.priority, last.tenant, last.weight, last.item) == ((1, 2), 7, 30, [last.id])
    assert q.get(last.id) == last
    assert (q.find("k").item, q.time_to_expiry()) == ("keyed", 1.25)
    q.set_time(101.75)
    assert (len(q), q.time_to_expiry()) == (2, 0.75)


def test_a_stored_version_2_pickle_opens():
    assert_is_second_sample(pickle.loads(VERSION_2.read_bytes()))


@pytest.mark.parametrize("duplicate", COPIES)
def test_keys_lives_quotas_shares_and_flags_survive(duplicate):
    assert_is_second_sample(duplicate(second_sample()[0]))


@pytest.mark.parametrize("duplicate", COPIES)
def test_ids_survive_and_stale_ones_stay_stale(duplicate):
    q = sbpq.Queue()
    ids = [q.push_with_id(-n, n) for n in range(3000)]
    stale = [q.cancel(each).id for each in ids[::2]]
    twin = duplicate(duplicate(q))
    new = [twin.push_with_id(0, "new") for _ in range(3000)]
    assert len({*ids, *new}) == 6000
    assert not any(twin.get(each) for each in stale)
    assert twin.reprioritize(ids[1], -0.5)
    assert [twin.cancel(each).item for each in ids[1::2]] == list(range(1, 3000, 2))
    assert (len(twin), len(q)) == (3000, 1500)


def test_the_time_in_a_pickle_does_not_count_against_a_life():
    q = sbpq.Queue(5)
    q.push(1, "long", ttl=1000)
    q.push(2, "over", ttl=0.001)
    time.sleep(0.002)
    most = q.time_to_expiry()
    data = pickle.dumps(q)
    twin = pickle.loads(data)
    assert (most, twin.expire(), list(twin)) == (0, 1, [(1, "long")])
    assert 900 < twin.time_to_expiry() < 1000
    twin = sbpq.Queue()
    twin.push(1, "short", ttl=0.3)
    data = pickle.dumps(twin)
    time.sleep(0.31)
    assert (twin.expire(), pickle.loads(data).expire()) == (1, 0)
