"""The named tuples that a queue returns. The extension fills them by position."""

from typing import Generic, Literal, NamedTuple, TypeVar

_Item_co = TypeVar("_Item_co", covariant=True)

DropReason = Literal["evicted", "removed", "cleared"]


class Entry(NamedTuple, Generic[_Item_co]):
    """Everything about one entry. `id` is None unless its push asked for one."""

    priority: float
    item: _Item_co
    sequence: int
    id: int | None
    tenant: int
    weight: int


class Stats(NamedTuple):
    """A queue's counters: admitted == len + popped + evicted + cancelled + removed + cleared."""

    len: int
    peak_len: int
    weight: int
    admitted: int
    rejected_full: int
    rejected_quota: int
    popped: int
    evicted: int
    cancelled: int
    removed: int
    cleared: int
    reprioritized: int
    memory_bytes: int


class TenantStats(NamedTuple):
    """One tenant's counters, kept while it has entries or a quota of its own."""

    len: int
    weight: int
    quota: int | None
    has_own_quota: bool
    admitted: int
    rejected_full: int
    rejected_quota: int
    evicted: int


# Users' pickles then name the public module, and this one is free to move.
Entry.__module__ = Stats.__module__ = TenantStats.__module__ = "sbpq"
