"""A stable bounded priority queue: lowest priority first, first in, first out among equals."""

import sys

from sbpq._native import Closed, Full, OverQuota, Queue, Refused, __version__, simd
from sbpq._records import DropReason, Entry, Stats, TenantStats

if getattr(sys.flags, "gil", None) == 0:
    raise ImportError("sbpq relies on the GIL; run Python without PYTHON_GIL=0 or -X gil=0")

__all__ = [
    "Closed",
    "DropReason",
    "Entry",
    "Full",
    "OverQuota",
    "Queue",
    "Refused",
    "Stats",
    "TenantStats",
    "__version__",
    "simd",
]
