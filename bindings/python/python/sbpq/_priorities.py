"""The parts of the priority types that are plainer in Python."""

import datetime
import operator
import sys
from typing import Any, SupportsIndex

NAIVE_EPOCH = datetime.datetime(1970, 1, 1)
AWARE_EPOCH = NAIVE_EPOCH.replace(tzinfo=datetime.UTC)
_MICROSECOND = datetime.timedelta(microseconds=1)
_ATTOSECONDS = {
    **{unit: 1000**power for power, unit in enumerate(["as", "fs", "ps", "ns", "us", "ms", "s"])},
    **{unit: 10**18 * n for unit, n in {"m": 60, "h": 3600, "D": 86400, "W": 604800}.items()},
}


class Fields:
    """A priority_type for tuples of ints, which order as tuples do.

    Each argument is the number of bits of one field, and together they have at most 64.
    `Fields(8, 48)` takes pairs from (0, 0) to (255, 2**48 - 1).
    """

    __slots__ = ("_widths",)

    def __init__(self, *widths: SupportsIndex) -> None:
        bits = tuple(map(operator.index, widths))
        if min(bits, default=0) < 1 or sum(bits) > 64:
            raise ValueError(f"each field needs at least 1 bit, and all at most 64; got {bits}")
        self._widths = bits

    @property
    def widths(self) -> tuple[int, ...]:
        """The number of bits of each field."""
        return self._widths

    def __eq__(self, other: object) -> bool:
        return self.widths == other.widths if isinstance(other, Fields) else NotImplemented

    def __hash__(self) -> int:
        return hash(self.widths)

    def __repr__(self) -> str:
        return f"Fields({', '.join(map(str, self.widths))})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Fields, self.widths


Fields.__module__ = "sbpq"


def ticks_of(moments: Any) -> tuple[Any, int]:
    """A datetime64, or an array of them, as ints; and how many attoseconds each of those is."""
    unit, count = sys.modules["numpy"].datetime_data(moments.dtype)
    if unit not in _ATTOSECONDS:  # months and years differ in length
        moments, unit, count = moments.astype("datetime64[D]"), "D", 1
    return moments.view(moments.dtype.byteorder + "i8"), count * _ATTOSECONDS[unit]


def read_moment(moment: Any) -> tuple[int, bool] | None:
    """Nanoseconds from 1970 and whether it is aware, or None if it is missing."""
    if moment is None or type(moment).__name__ in ("NaTType", "NAType", "MaskedConstant"):
        return None
    if isinstance(moment, datetime.datetime):
        offset = moment.utcoffset()
        plain = datetime.datetime.combine(moment.date(), moment.time())
        since = plain - NAIVE_EPOCH - (offset or datetime.timedelta())
        return since // _MICROSECOND * 1000 + getattr(moment, "nanosecond", 0), offset is not None
    if isinstance(moment, datetime.date):
        return read_moment(datetime.datetime.combine(moment, datetime.time()))
    if type(moment).__name__ != "datetime64":
        raise TypeError(
            "a priority of priority_type='datetime' must be a datetime or a datetime64, "
            f"not {type(moment).__name__}"
        )
    if moment != moment:
        return None
    ticks, attoseconds = ticks_of(moment)
    nanoseconds, rest = divmod(int(ticks) * attoseconds, 10**9)
    if rest:
        raise ValueError(f"the priority {moment} is finer than a nanosecond")
    return nanoseconds, False
