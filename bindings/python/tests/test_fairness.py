"""Weight quotas, shares and the two fair flags. The rules themselves are tested in the core."""

import collections

import pytest

import sbpq


def test_weight_quotas():
    q = sbpq.Queue(default_weight_quota=10)
    q.set_weight_quota(2, 20)
    assert [q.push(0, None, tenant=1, weight=6) for _ in range(2)] == [True, False]
    assert [q.push(0, None, tenant=2, weight=9) for _ in range(3)] == [True, True, False]
    with pytest.raises(sbpq.OverQuota):
        q.push_wait(0, None, tenant=3, weight=11)
    assert (q.tenant_stats(2).weight_quota, q.tenant_stats(2).has_own_weight_quota) == (20, True)
    q.unset_weight_quota(2)
    q.default_weight_quota = None
    assert (q.tenant_stats(2).weight_quota, q.default_weight_quota) == (None, None)


def test_idle_room_is_lent_and_taken_back():
    heard = []
    q = sbpq.Queue(2, fair_evicts=True, on_drop=lambda entry, _: heard.append(entry.item))
    assert all([q.push(1, "a1", tenant=1), q.push(1, "a2", tenant=1), q.push(5, "b", tenant=2)])
    assert heard == ["a2"]


@pytest.mark.parametrize("drain", [sbpq.Queue.pop_many, lambda q: [q.pop() for _ in range(len(q))]])
def test_tenants_alternate(drain):
    q = sbpq.Queue(fair_pops=True)
    for _ in range(3):
        q.push(0, "a", tenant=1)
        q.push(9, "b", tenant=2)
    assert "".join(item for _, item in q) == "aaabbb"
    assert q.peek() == (0, "a")
    assert "".join(item for _, item in drain(q)) == "ababab"


def test_shares_divide_the_weight():
    q, served = sbpq.Queue(90, fair_pops=True, fair_evicts=True), collections.Counter()
    for share in (1, 2, 4):
        q.set_share(share, share)
    for _ in range(700):
        for tenant in (1, 2, 4):
            q.push(-tenant, None, tenant=tenant, weight=3)
        served[q.pop_entry().tenant] += 1
    assert served == pytest.approx({1: 100, 2: 200, 4: 400}, abs=2)


def test_a_quiet_tenant_is_served_in_full_beside_a_flood():
    q, served = sbpq.Queue(50, fair_pops=True, fair_evicts=True), []
    for step in range(1000):
        for _ in range(5):
            q.push(0, "noisy", tenant=1)
        assert step % 4 or q.push(9, "quiet", tenant=2)
        served.append(q.pop()[1])
    assert served.count("quiet") == 250


def test_remove_tenant():
    heard = []
    q = sbpq.Queue(on_drop=lambda entry, why: heard.append((entry.tenant, why)))
    for n in range(6):
        q.push(n, n, tenant=n % 3)
    assert (q.remove_tenant(1), q.remove_tenant(9), len(q)) == (2, 0, 4)
    assert heard == [(1, "removed")] * 2


def test_a_starved_tenant_keeps_its_counters_until_a_trim():
    q = sbpq.Queue(0)
    for _ in range(100):
        q.push(0, None, tenant=7)
    assert (q.tenants(), q.tenant_stats(7).rejected_full) == ([0, 7], 100)
    q.trim()
    assert q.tenants() == [0]
