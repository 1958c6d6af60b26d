"""The named tuples that a queue returns. The extension fills them by position."""

from typing import Any, Generic, Literal, NamedTuple, TypeVar

_Item_co = TypeVar("_Item_co", covariant=True)

DropReason = Literal["evicted", "removed", "cleared", "expired", "replaced"]


class Entry(NamedTuple, Generic[_Item_co]):
    """Everything about one entry. `id` is None unless its push asked for one."""

    priority: Any
    item: _Item_co
    sequence: int
    id: int | None
    tenant: int
    weight: int

    @property
    def key(self) -> Any:
        """The entry's key, or None. It is no part of the tuple."""
        return None


class KeyedEntry(Entry[_Item_co]):
    """An `Entry` that has a key."""

    key: Any = None

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]}, key={self.key!r})"


class Stats(NamedTuple):
    """A queue's counters.

    admitted == len + popped + evicted + cancelled + removed + cleared + expired + replaced.
    """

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
    expired: int = 0
    replaced: int = 0
    rejected_expired: int = 0


class TenantStats(NamedTuple):
    """One tenant's counters, kept for as long as the queue knows the tenant."""

    len: int
    weight: int
    quota: int | None
    has_own_quota: bool
    admitted: int
    rejected_full: int
    rejected_quota: int
    evicted: int
    expired: int = 0
    weight_quota: int | None = None
    has_own_weight_quota: bool = False
    share: int = 1


# Users' pickles then name the public module, and this one is free to move.
Entry.__module__ = KeyedEntry.__module__ = Stats.__module__ = TenantStats.__module__ = "sbpq"
