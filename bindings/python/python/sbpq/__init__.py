"""A stable bounded priority queue: lowest priority first, first in, first out among equals."""

import sys

from sbpq._native import (
    Closed,
    Duplicate,
    Expired,
    Full,
    NotFound,
    OverQuota,
    Queue,
    Refused,
    TooHeavy,
    __version__,
    simd,
)
from sbpq._priorities import Fields
from sbpq._records import DropReason, Entry, KeyedEntry, Stats, TenantStats
from sbpq._standard import AsyncPriorityQueue, PriorityQueue

if getattr(sys.flags, "gil", None) == 0:
    raise ImportError("sbpq relies on the GIL; run Python without PYTHON_GIL=0 or -X gil=0")

__all__ = [
    "AsyncPriorityQueue",
    "Closed",
    "DropReason",
    "Duplicate",
    "Entry",
    "Expired",
    "Fields",
    "Full",
    "KeyedEntry",
    "NotFound",
    "OverQuota",
    "PriorityQueue",
    "Queue",
    "Refused",
    "Stats",
    "TenantStats",
    "TooHeavy",
    "__version__",
    "simd",
]
