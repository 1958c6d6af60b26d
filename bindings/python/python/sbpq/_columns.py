"""Takes NumPy's and pandas' columns apart, so that push_many can read them in place.

Neither package is imported here: whoever holds such a column has done that.
"""

import sys
from typing import Any, NamedTuple

from sbpq._priorities import ticks_of


class Parts(NamedTuple):
    values: Any  # a buffer, an Arrow column, or anything else, which is then iterated
    gaps: Any = None  # an array of bools, true where a value is missing
    tick: int = 0  # for moments, the nanoseconds in one unit of the values
    is_aware: bool = False


def _is_a(column: Any, module: str, *names: str) -> bool:
    found = sys.modules.get(module)
    return isinstance(column, tuple(getattr(found, name, ()) for name in names))


def _pandas_array(column: Any) -> Any:
    if _is_a(column, "pandas", "Series", "Index"):
        return None if _is_a(column, "pandas", "MultiIndex") else column.array
    return column if _is_a(column, "pandas.api.extensions", "ExtensionArray") else None


def take_apart(column: Any) -> tuple[Any, Any, int, bool]:
    if (array := _pandas_array(column)) is not None:
        return _take_pandas_apart(array)
    if _is_a(column, "numpy.ma", "MaskedArray"):
        gaps = column.mask if column.dtype.names is None and column.mask.any() else None
        return Parts(*take_apart(column.data))._replace(gaps=gaps)
    if _is_a(column, "numpy", "ndarray") and column.dtype.kind == "M":
        ticks, attoseconds = ticks_of(column)
        if attoseconds % 10**9 == 0 and attoseconds < 10**9 * 2**63:
            return Parts(ticks, tick=attoseconds // 10**9)
    return Parts(column)


def _take_pandas_apart(array: Any) -> tuple[Any, Any, int, bool]:
    dtype = array.dtype
    if hasattr(dtype, "pyarrow_dtype"):
        return Parts(array.__arrow_array__())
    if _is_a(array, "pandas.arrays", "DatetimeArray"):
        in_utc = array.to_numpy(dtype=dtype.base)
        return Parts(*take_apart(in_utc))._replace(is_aware=array.tz is not None)
    if _is_a(array, "pandas.arrays", "IntegerArray", "FloatingArray"):
        gaps = array.isna()
        return Parts(array.to_numpy(dtype.numpy_dtype, na_value=0), gaps if gaps.any() else None)
    if hasattr(dtype, "numpy_dtype") and dtype.kind in "iuf":
        return Parts(sys.modules["numpy"].asarray(array))
    return Parts(None)


def objects_of(column: Any, name: str, wants_rows: bool) -> list[Any] | None:
    """The values of a column, with None for each gap; or None if it is a plain iterable."""
    is_table = hasattr(type(column), "columns") and hasattr(column, "shape")
    if is_table and not wants_rows:
        raise ValueError(f"the {name} must be one column, not a table; pass table['name']")
    if is_table:
        names = getattr(column, "column_names", column.columns)
        return list(zip(*(objects_of(column[it], name, False) or () for it in names), strict=True))
    if (array := _pandas_array(column)) is not None:
        return [None if gap else value for value, gap in zip(column, array.isna(), strict=True)]
    if _is_a(column, "numpy.ma", "MaskedArray") and column.ndim == 1 and not column.dtype.names:
        gaps = sys.modules["numpy.ma"].getmaskarray(column)
        return [None if gap else value for value, gap in zip(column.data, gaps, strict=True)]
    if wants_rows and _is_a(column, "numpy", "ndarray"):
        return list(column.tolist())
    if hasattr(column, "__arrow_c_stream__") or hasattr(column, "__arrow_c_array__"):
        for method in ("to_pylist", "to_list"):
            if hasattr(column, method):
                return list(getattr(column, method)())
    return None
