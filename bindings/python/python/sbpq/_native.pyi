from collections.abc import Callable, Coroutine, Iterable, Iterator
from types import GenericAlias
from typing import (
    Any,
    Generic,
    Literal,
    Self,
    SupportsFloat,
    SupportsIndex,
    TypeAlias,
    final,
    overload,
)

from typing_extensions import Buffer, TypeVar

from sbpq._records import DropReason, Entry, Stats, TenantStats

__all__ = ["Closed", "Full", "OverQuota", "Queue", "Refused", "__version__", "simd"]

_Item = TypeVar("_Item", default=Any)
_Priority: TypeAlias = SupportsIndex | SupportsFloat
_PriorityType: TypeAlias = Literal["mixed", "int64", "uint64"]

__version__: str

def simd() -> str: ...

class Closed(Exception): ...
class Refused(Exception): ...
class Full(Refused): ...
class OverQuota(Refused): ...

@final
class Queue(Generic[_Item]):
    capacity: int | None
    max_weight: int | None
    default_quota: int | None
    on_drop: Callable[[Entry[_Item], DropReason], object] | None
    def __new__(
        cls,
        capacity: int | None = None,
        *,
        priority_type: _PriorityType = "mixed",
        max_weight: int | None = None,
        default_quota: int | None = None,
        quota_evicts: bool = False,
        on_drop: Callable[[Entry[_Item], DropReason], object] | None = None,
    ) -> Self: ...
    @property
    def priority_type(self) -> _PriorityType: ...
    @property
    def quota_evicts(self) -> bool: ...
    @property
    def closed(self) -> bool: ...
    def push(
        self,
        priority: _Priority,
        item: _Item,
        *,
        tenant: int = 0,
        weight: int = 1,
        sequence: int | None = None,
    ) -> bool: ...
    def push_with_id(
        self,
        priority: _Priority,
        item: _Item,
        *,
        tenant: int = 0,
        weight: int = 1,
        sequence: int | None = None,
    ) -> int: ...
    def push_displace(self, priority: _Priority, item: _Item) -> tuple[float, _Item] | None: ...
    def push_many(
        self,
        priorities: Buffer | Iterable[_Priority],
        items: Iterable[_Item] | None = None,
        *,
        admitted: Buffer | Iterable[Any] | None = None,
    ) -> int: ...
    def merge(self, other: Queue[_Item], *, keep_sequences: bool = False) -> int: ...
    def reprioritize(self, id: int, priority: _Priority) -> bool: ...
    def pop(self) -> tuple[float, _Item]: ...
    def pop_worst(self) -> tuple[float, _Item]: ...
    def pop_entry(self, *, worst: bool = False) -> Entry[_Item]: ...
    def pop_many(self, count: int | None = None) -> list[tuple[float, _Item]]: ...
    def pop_up_to(
        self, limit: _Priority, count: int | None = None
    ) -> list[tuple[float, _Item]]: ...
    def peek(self) -> tuple[float, _Item]: ...
    def peek_worst(self) -> tuple[float, _Item]: ...
    def peek_many(self, count: int | None = None) -> list[tuple[float, _Item]]: ...
    def entries(self, count: int | None = None) -> list[Entry[_Item]]: ...
    def get(self, id: int) -> Entry[_Item] | None: ...
    def cancel(self, id: int) -> Entry[_Item] | None: ...
    def remove_if(self, predicate: Callable[[Entry[_Item]], object]) -> int: ...
    def clear(self) -> None: ...
    def pop_wait(self, timeout: float | None = None) -> tuple[float, _Item]: ...
    @overload
    def push_wait(
        self,
        priority: _Priority,
        item: _Item,
        timeout: float | None = None,
        *,
        tenant: int = 0,
        weight: int = 1,
        sequence: int | None = None,
        with_id: Literal[True],
    ) -> int: ...
    @overload
    def push_wait(
        self,
        priority: _Priority,
        item: _Item,
        timeout: float | None = None,
        *,
        tenant: int = 0,
        weight: int = 1,
        sequence: int | None = None,
        with_id: bool = False,
    ) -> int | None: ...
    def pop_async(self) -> Coroutine[Any, Any, tuple[float, _Item]]: ...
    @overload
    def push_async(
        self,
        priority: _Priority,
        item: _Item,
        *,
        tenant: int = 0,
        weight: int = 1,
        sequence: int | None = None,
        with_id: Literal[True],
    ) -> Coroutine[Any, Any, int]: ...
    @overload
    def push_async(
        self,
        priority: _Priority,
        item: _Item,
        *,
        tenant: int = 0,
        weight: int = 1,
        sequence: int | None = None,
        with_id: bool = False,
    ) -> Coroutine[Any, Any, int | None]: ...
    def close(self) -> None: ...
    def set_quota(self, tenant: int, quota: int | None) -> None: ...
    def unset_quota(self, tenant: int) -> None: ...
    def tenants(self) -> list[int]: ...
    def stats(self) -> Stats: ...
    def tenant_stats(self, tenant: int) -> TenantStats: ...
    def reserve(self, entries: int) -> None: ...
    def trim(self) -> None: ...
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[tuple[float, _Item]]: ...
    def __reversed__(self) -> Iterator[tuple[float, _Item]]: ...
    def __setstate__(self, state: tuple[int, dict[str, Any]]) -> None: ...
    @classmethod
    def __class_getitem__(cls, key: Any) -> GenericAlias: ...
    def _try_push(
        self,
        priority: _Priority,
        item: _Item,
        room: tuple[int, int],
        sequence: int | None,
        with_id: bool,
    ) -> int | Literal[False] | None: ...
    def _join(
        self, room: tuple[int, int] | None, event_loop: int, wake: Callable[[], None]
    ) -> int | None: ...
    def _pickled_entries(self) -> list[tuple[float, _Item, int, bool, int, int]]: ...
    def _leave(self, ticket: int) -> None: ...
