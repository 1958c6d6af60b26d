from asyncio import AbstractEventLoop
from collections.abc import Callable, Coroutine, Generator, Hashable, Iterable, Iterator
from contextvars import Context
from datetime import datetime, timedelta
from types import GenericAlias
from typing import (
    Any,
    Generic,
    Literal,
    Never,
    Protocol,
    Self,
    SupportsFloat,
    SupportsIndex,
    TypeAlias,
    final,
    overload,
    type_check_only,
)

from typing_extensions import Buffer, TypeVar

from sbpq._priorities import Fields
from sbpq._records import DropReason, Entry, Stats, TenantStats

__all__ = [
    "Closed",
    "Duplicate",
    "Expired",
    "Full",
    "NotFound",
    "OverQuota",
    "Queue",
    "Refused",
    "TooHeavy",
    "Wait",
    "__version__",
    "simd",
]

_Item = TypeVar("_Item", default=Any)
# What a priority comes back as depends on the pushes, so results have `Any` in its place.
_Priority: TypeAlias = SupportsIndex | SupportsFloat | datetime | tuple[SupportsIndex, ...]
_PriorityType: TypeAlias = Literal["mixed", "int64", "uint64", "datetime"] | Fields
_Seconds: TypeAlias = float | timedelta
_Replace: TypeAlias = bool | Literal["if_better"]
_Clock: TypeAlias = Callable[[], float | datetime]
_Column: TypeAlias = Buffer | Iterable[_Priority | None]
_Own = TypeVar("_Own", bound=_Priority)
_Taken_contra = TypeVar("_Taken_contra", contravariant=True)

@type_check_only
class _Takes(Protocol[_Taken_contra]):
    """A queue whose items may be of this type."""

    def _push_now(self, priority: _Priority, item: _Taken_contra) -> bool: ...

__version__: str

def simd() -> str: ...

class Closed(Exception): ...
class Refused(Exception): ...
class Full(Refused): ...
class OverQuota(Refused): ...
class Expired(Refused): ...
class Duplicate(Refused): ...
class NotFound(Refused): ...
class TooHeavy(Exception): ...

@final
class Queue(Generic[_Item]):
    capacity: int | None
    max_weight: int | None
    default_quota: int | None
    default_weight_quota: int | None
    on_drop: Callable[[Entry[_Item], DropReason], object] | None
    def __new__(
        cls,
        capacity: int | None = None,
        *,
        priority_type: _PriorityType = "mixed",
        reverse: bool = False,
        max_weight: int | None = None,
        default_quota: int | None = None,
        default_weight_quota: int | None = None,
        quota_evicts: bool = False,
        fair_pops: bool = False,
        fair_evicts: bool = False,
        manual_clock: bool = False,
        on_drop: Callable[[Entry[_Item], DropReason], object] | None = None,
    ) -> Self: ...
    @property
    def priority_type(self) -> _PriorityType: ...
    @property
    def reverse(self) -> bool: ...
    @property
    def quota_evicts(self) -> bool: ...
    @property
    def fair_pops(self) -> bool: ...
    @property
    def fair_evicts(self) -> bool: ...
    @property
    def manual_clock(self) -> bool: ...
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
        ttl: _Seconds | None = None,
        key: Hashable | None = None,
        replace: _Replace = False,
        replaces: int | None = None,
        keep_sequence: bool = False,
    ) -> bool: ...
    def push_with_id(
        self,
        priority: _Priority,
        item: _Item,
        *,
        tenant: int = 0,
        weight: int = 1,
        sequence: int | None = None,
        ttl: _Seconds | None = None,
        key: Hashable | None = None,
        replace: _Replace = False,
        replaces: int | None = None,
        keep_sequence: bool = False,
    ) -> int: ...
    def push_displace(self, priority: _Priority, item: _Item) -> tuple[Any, _Item] | None: ...
    @overload
    def push_many(
        self: _Takes[int],
        priorities: _Column,
        items: None = None,
        *,
        admitted: Buffer | Iterable[Any] | None = None,
    ) -> int: ...
    @overload
    def push_many(
        self,
        priorities: _Column,
        items: Iterable[_Item],
        *,
        admitted: Buffer | Iterable[Any] | None = None,
    ) -> int: ...
    @overload
    def extend(self, iterable: Iterable[_Item], /, key: Callable[[_Item], _Priority]) -> int: ...
    @overload
    def extend(self: _Takes[_Own], iterable: Iterable[_Own], /, key: None = None) -> int: ...
    def merge(self, other: Queue[_Item], *, keep_sequences: bool = False) -> int: ...
    def reprioritize(
        self, id: int, priority: _Priority, *, if_better: bool = False, keep_sequence: bool = False
    ) -> bool: ...
    def pop(self) -> tuple[Any, _Item]: ...
    def pop_worst(self) -> tuple[Any, _Item]: ...
    def pop_entry(self, *, worst: bool = False) -> Entry[_Item]: ...
    def pop_many(
        self, count: int | None = None, *, max_weight: int | None = None
    ) -> list[tuple[Any, _Item]]: ...
    def pop_up_to(self, limit: _Priority, count: int | None = None) -> list[tuple[Any, _Item]]: ...
    def peek(self) -> tuple[Any, _Item]: ...
    def peek_worst(self) -> tuple[Any, _Item]: ...
    def peek_many(self, count: int | None = None) -> list[tuple[Any, _Item]]: ...
    def entries(
        self,
        count: int | None = None,
        *,
        after: Entry[object] | tuple[_Priority, int] | None = None,
    ) -> list[Entry[_Item]]: ...
    def get(self, id: int) -> Entry[_Item] | None: ...
    def cancel(self, id: int) -> Entry[_Item] | None: ...
    def find(self, key: Hashable) -> Entry[_Item] | None: ...
    def discard(self, key: Hashable) -> Entry[_Item] | None: ...
    def remove_tenant(self, tenant: int) -> int: ...
    def remove_if(self, predicate: Callable[[Entry[_Item]], object]) -> int: ...
    def clear(self) -> None: ...
    def expire(self) -> int: ...
    def time_to_expiry(self) -> float | None: ...
    def now(self) -> float: ...
    def set_time(self, time: float) -> None: ...
    def pop_due_wait(
        self, timeout: _Seconds | None = None, *, clock: _Clock | None = None
    ) -> tuple[Any, _Item]: ...
    def pop_due_async(
        self, *, clock: _Clock | None = None
    ) -> Coroutine[Any, Any, tuple[Any, _Item]]: ...
    def pop_wait(self, timeout: _Seconds | None = None) -> tuple[Any, _Item]: ...
    @overload
    def push_wait(
        self,
        priority: _Priority,
        item: _Item,
        timeout: _Seconds | None = None,
        *,
        tenant: int = 0,
        weight: int = 1,
        sequence: int | None = None,
        ttl: _Seconds | None = None,
        key: Hashable | None = None,
        replace: _Replace = False,
        replaces: int | None = None,
        keep_sequence: bool = False,
        with_id: Literal[True],
    ) -> int: ...
    @overload
    def push_wait(
        self,
        priority: _Priority,
        item: _Item,
        timeout: _Seconds | None = None,
        *,
        tenant: int = 0,
        weight: int = 1,
        sequence: int | None = None,
        ttl: _Seconds | None = None,
        key: Hashable | None = None,
        replace: _Replace = False,
        replaces: int | None = None,
        keep_sequence: bool = False,
        with_id: bool = False,
    ) -> int | None: ...
    def pop_async(self) -> Coroutine[Any, Any, tuple[Any, _Item]]: ...
    @overload
    def push_async(
        self,
        priority: _Priority,
        item: _Item,
        *,
        tenant: int = 0,
        weight: int = 1,
        sequence: int | None = None,
        ttl: _Seconds | None = None,
        key: Hashable | None = None,
        replace: _Replace = False,
        replaces: int | None = None,
        keep_sequence: bool = False,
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
        ttl: _Seconds | None = None,
        key: Hashable | None = None,
        replace: _Replace = False,
        replaces: int | None = None,
        keep_sequence: bool = False,
        with_id: bool = False,
    ) -> Coroutine[Any, Any, int | None]: ...
    def close(self) -> None: ...
    def set_quota(self, tenant: int, quota: int | None) -> None: ...
    def unset_quota(self, tenant: int) -> None: ...
    def set_weight_quota(self, tenant: int, quota: int | None) -> None: ...
    def unset_weight_quota(self, tenant: int) -> None: ...
    def set_share(self, tenant: int, share: int) -> None: ...
    def tenants(self) -> list[int]: ...
    def stats(self) -> Stats: ...
    def tenant_stats(self, tenant: int) -> TenantStats: ...
    def reserve(self, entries: int) -> None: ...
    def trim(self) -> None: ...
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[tuple[Any, _Item]]: ...
    def __reversed__(self) -> Iterator[tuple[Any, _Item]]: ...
    def __setstate__(self, state: tuple[int, dict[str, Any]]) -> None: ...
    @classmethod
    def __class_getitem__(cls, key: Any) -> GenericAlias: ...
    def _push_now(self, priority: _Priority, item: _Item) -> bool: ...
    def _push_later(self, priority: _Priority, item: _Item) -> Wait: ...
    def _pop_now(self) -> tuple[Any, _Item] | None: ...
    def _pop_later(self) -> Wait: ...
    def _finish_tasks(self, count: int) -> int | None: ...
    def _pickled_entries(self) -> list[tuple[Any, ...]]: ...
    def _next_sequence(self) -> int: ...
    def _begin_restore(self, next_sequence: int, counts: dict[int, int]) -> None: ...
    def _restore(
        self,
        priority: _Priority,
        item: _Item,
        sequence: int,
        id: int | None,
        tenant: int,
        weight: int,
        key: Hashable | None,
        life: int | None,
    ) -> None: ...

@final
class Wait:
    @property
    def outcome(self) -> Any: ...
    def throw(self, kind: object, value: object = None, _traceback: object = None, /) -> None: ...
    def close(self) -> None: ...
    def __await__(self) -> Generator[Self | None]: ...
    def __next__(self) -> Self | None: ...
    def __call__(self, *args: Never, **kwargs: Never) -> None: ...
    def get_loop(self) -> AbstractEventLoop | None: ...
    def add_done_callback(
        self, callback: Callable[[Self], object], *, context: Context
    ) -> None: ...
    def result(self) -> None: ...
    def cancel(self, msg: object = None) -> bool: ...
