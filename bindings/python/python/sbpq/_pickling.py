"""The pickle format, which docs/python.md describes. Every later release must read every version.

A pickle names only public classes and built-in types, and holds priorities as the values they are,
so it depends on neither the key map nor the machine. The entries are state, not arguments, so that
an item may refer to its queue.
"""

import collections
import copyreg
import operator
import pickle
from typing import Any

from sbpq._native import Queue

VERSION = 2
_FLAGS = ("quota_evicts", "reverse", "fair_pops", "fair_evicts", "manual_clock")
_LIMITS = ("capacity", "max_weight", "default_quota", "default_weight_quota")
_MAX_SEQUENCE = 2**62 - 1


def reduce(queue: Queue[Any]) -> tuple[Any, ...]:
    tenants = [(tenant, queue.tenant_stats(tenant)) for tenant in queue.tenants()]
    fields = {
        **{limit: getattr(queue, limit) for limit in _LIMITS},
        "quotas": {tenant: it.quota for tenant, it in tenants if it.has_own_quota},
        "weight_quotas": {
            tenant: it.weight_quota for tenant, it in tenants if it.has_own_weight_quota
        },
        "shares": {tenant: it.share for tenant, it in tenants if it.share != 1},
        "time": queue.now() if queue.manual_clock else None,
        "closed": queue.closed,
        "on_drop": queue.on_drop,
        "entries": queue._pickled_entries(),
        "next_sequence": queue._next_sequence(),
    }
    options = {flag: True for flag in _FLAGS if getattr(queue, flag)}
    arguments = (Queue, (), {"priority_type": queue.priority_type, **options})
    return copyreg.__newobj_ex__, arguments, (VERSION, fields)  # type: ignore[attr-defined]


def restore(queue: Queue[Any], state: tuple[int, dict[str, Any]]) -> None:
    version, fields = state
    if version not in (1, VERSION):
        raise pickle.UnpicklingError(
            f"this sbpq reads pickle formats up to {VERSION}, not {version!r}; "
            "upgrade sbpq to load it"
        )
    # Before the entries, since setting these drops what has expired.
    queue.capacity, queue.max_weight = fields["capacity"], fields["max_weight"]
    if version == 1:
        _push_version_1(queue, fields["entries"])
    else:
        if fields["time"] is not None:
            queue.set_time(fields["time"])
        counts = collections.Counter(entry[4] for entry in fields["entries"])
        queue._begin_restore(fields["next_sequence"], {0: 0, **counts})
        for entry in fields["entries"]:
            queue._restore(*entry)
    # After them, since a tenant may hold more than a quota that was lowered.
    queue.default_quota = fields["default_quota"]
    queue.default_weight_quota = fields.get("default_weight_quota")
    for name, setter in (
        ("quotas", queue.set_quota),
        ("weight_quotas", queue.set_weight_quota),
        ("shares", queue.set_share),
    ):
        for tenant, value in fields.get(name, {}).items():
            setter(tenant, value)
    queue.on_drop = fields["on_drop"]
    if fields["closed"]:
        queue.close()


def _push_version_1(queue: Queue[Any], entries: list[tuple[Any, ...]]) -> None:
    """Its ids were not kept, so an entry that had one gets a new one."""
    # A sequence past the maximum cannot be named, but pushing in order of age keeps the order.
    for entry in sorted(entries, key=operator.itemgetter(2)):
        priority, item, sequence, has_id, tenant, weight = entry
        sequence = sequence if sequence <= _MAX_SEQUENCE else None
        queue.push_wait(
            priority, item, 0, tenant=tenant, weight=weight, sequence=sequence, with_id=has_id
        )
