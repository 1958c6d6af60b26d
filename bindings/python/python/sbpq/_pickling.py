"""The pickle format, which docs/python.md describes. Every later release must read every version.

A pickle names only `sbpq.Queue` and built-in types, and holds priorities as the numbers they are,
so it depends on neither the key map nor the machine. The entries are state, not arguments, so that
an item may refer to its queue.
"""

import copyreg
import operator
import pickle
from typing import Any

from sbpq._native import Full, Queue

VERSION = 1
_MAX_SEQUENCE = 2**62 - 1


def reduce(queue: Queue[Any]) -> tuple[Any, ...]:
    tenants = {tenant: queue.tenant_stats(tenant) for tenant in queue.tenants()}
    fields = {
        "capacity": queue.capacity,
        "max_weight": queue.max_weight,
        "default_quota": queue.default_quota,
        "quotas": {tenant: it.quota for tenant, it in tenants.items() if it.has_own_quota},
        "closed": queue.closed,
        "on_drop": queue.on_drop,
        "entries": queue._pickled_entries(),
    }
    options = {"priority_type": queue.priority_type, "quota_evicts": queue.quota_evicts}
    return copyreg.__newobj_ex__, (Queue, (), options), (VERSION, fields)  # type: ignore[attr-defined]


def restore(queue: Queue[Any], state: tuple[int, dict[str, Any]]) -> None:
    version, fields = state
    if version != VERSION:
        raise pickle.UnpicklingError(
            f"this sbpq reads pickle format {VERSION}, not {version!r}; upgrade sbpq to load it"
        )
    # The limits come last, since a tenant may hold more than a quota that was lowered.
    # A sequence past the maximum cannot be named, but pushing in order of age keeps the order.
    for entry in sorted(fields["entries"], key=operator.itemgetter(2)):
        priority, item, sequence, has_id, tenant, weight = entry
        sequence = sequence if sequence <= _MAX_SEQUENCE else None
        if queue._try_push(priority, item, (tenant, weight), sequence, has_id) is False:
            raise Full("the queue has no room for the pickled entries")
    queue.on_drop = fields["on_drop"]
    queue.capacity = fields["capacity"]
    queue.max_weight = fields["max_weight"]
    queue.default_quota = fields["default_quota"]
    for tenant, quota in fields["quotas"].items():
        queue.set_quota(tenant, quota)
    if fields["closed"]:
        queue.close()
