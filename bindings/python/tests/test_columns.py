"""push_many takes the columns of NumPy, pandas, Polars and Arrow as they are, gaps and all."""

import datetime as dt
import gc
import math
import random
from decimal import Decimal

import numpy as np
import pytest

import sbpq

pd = pytest.importorskip("pandas")
pl = pytest.importorskip("polars")
pa = pytest.importorskip("pyarrow")


def masked(values, dtype):
    gaps = [it is None for it in values]
    return np.ma.array([-99 if it is None else it for it in values], dtype, mask=gaps)


def chunked(values, dtype):
    parts = [values[:3], [], values[3:1500], values[1500:]]
    return pa.chunked_array([pa.array([None] * 5 + it, dtype)[5:] for it in parts])


COLUMNS = {
    "masked": masked,
    "masked and strided": lambda values, dtype: masked(values[::-1], dtype)[::-1],
    "list of masked": lambda values, dtype: list(masked(values, dtype)),
    "pandas": lambda values, dtype: pd.Series(values, dtype=dtype.capitalize()),
    "pandas index": lambda values, dtype: pd.Index(values, dtype=dtype.capitalize()),
    "pandas array": lambda values, dtype: pd.array(values, dtype=dtype.capitalize()),
    "list of pandas": lambda values, dtype: pd.array(values, dtype=dtype.capitalize()).tolist(),
    "pandas objects": lambda values, _: pd.Series(values, dtype=object),
    "pandas categories": lambda values, _: pd.Series(values, dtype=object).astype("category"),
    "pandas on Arrow": lambda values, dtype: pd.Series(
        pd.arrays.ArrowExtensionArray(chunked(values, dtype))
    ),
    "Arrow": lambda values, dtype: pa.array([0] * 11 + values, dtype)[11:],
    "Arrow chunks": chunked,
    "Arrow dictionary": lambda values, dtype: pa.array(values, dtype).dictionary_encode(),
    "Polars": lambda values, dtype: pl.from_arrow(chunked(values, dtype), rechunk=False),
    "Polars slice": lambda values, dtype: pl.Series(
        [0, *values], dtype=getattr(pl, dtype.capitalize())
    )[1:],
}


def ranked(values, reverse=False):
    present = [index for index, it in enumerate(values) if it is not None]
    order = sorted(present, key=values.__getitem__, reverse=reverse)
    return order + [index for index, it in enumerate(values) if it is None]


@pytest.mark.parametrize("make", COLUMNS.values(), ids=COLUMNS.keys())
@pytest.mark.parametrize(
    ("dtype", "base"), [("int64", 17 * 10**17), ("int16", 0), ("float32", 0.5)]
)
@pytest.mark.parametrize("gaps", [0, 0.2])
@pytest.mark.parametrize("reverse", [False, True])
def test_the_order_is_exact_and_gaps_are_last(make, dtype, base, gaps, reverse):
    rng = random.Random(1)
    values = [None if rng.random() < gaps else base + rng.randrange(-99, 99) for _ in range(2500)]
    q = sbpq.Queue(reverse=reverse)
    assert q.push_many(make(values, dtype)) == len(values)
    expected = [
        (math.nan if values[it] is None else values[it], it) for it in ranked(values, reverse)
    ]
    assert repr(list(q)) == repr(expected)


@pytest.mark.parametrize("make", COLUMNS.values(), ids=COLUMNS.keys())
def test_a_gap_that_has_no_place_is_named(make):
    q = sbpq.Queue(priority_type="int64")
    with pytest.raises(ValueError, match=r"priorities\[1700\].*missing"):
        q.push_many(make([1] * 1700 + [None, 2], "int64"))
    assert not q
    assert q.push_many(make([2**63 - 2] * 1700, "int64")) == 1700
    assert q.peek_worst() == (2**63 - 2, 1699)


@pytest.mark.parametrize("name", [name for name in COLUMNS if not name.startswith("list")])
@pytest.mark.parametrize(
    "values", [[*range(2000)], [*range(2000), None, 2**62]], ids=["small", "gap"]
)
def test_a_missing_item_is_none(name, values):
    q = sbpq.Queue()
    q.push_many(np.zeros(len(values)), COLUMNS[name](values, "int64"))
    assert [item for _, item in q] == values


def test_nothing_is_read_under_a_mask():
    q = sbpq.Queue(2)
    q.push_many(np.ma.array([3.0, -999.0, 2.0, 1.0], mask=[0, 1, 0, 0]))
    assert [position for _, position in q] == [3, 2]
    q = sbpq.Queue()
    q.push_many(np.ma.array([2**62, 1], mask=[1, 0]), np.ma.array(["a", "b"], mask=[0, 1]))
    assert [item for _, item in q] == [None, "a"]


@pytest.mark.parametrize("zone", [None, dt.UTC])
@pytest.mark.parametrize("unit", ["ms", "us", "ns"])
@pytest.mark.parametrize(
    "convert",
    [
        lambda column: column,
        lambda column: column.to_pandas(),
        lambda column: pd.Index(column.to_pandas()),
        lambda column: column.to_pandas(types_mapper=pd.ArrowDtype),
        pl.from_arrow,
    ],
)
def test_columns_of_moments(zone, unit, convert):
    moments = [dt.datetime(year, 1, 1, tzinfo=zone) if year else None for year in (2031, 0, 1950)]
    q = sbpq.Queue(priority_type="datetime")
    q.push_many(convert(pa.array(moments, pa.timestamp(unit, zone and "+09:00"))))
    assert list(q) == [(moments[it], it) for it in (2, 0, 1)]


@pytest.mark.parametrize(
    ("column", "priority_type", "expected"),
    [
        (pa.array([Decimal("2.5"), None, Decimal(1)]), "mixed", [2, 0, 1]),
        (pa.array([True, None, False]), "mixed", [2, 0, 1]),
        (pa.array([None, None]), "mixed", [0, 1]),
        (pa.array(np.array([2, 1], "f2")), "mixed", [1, 0]),
        (pa.array([2**64 - 2, 2**64 - 3], "uint64"), "uint64", [1, 0]),
        (pa.chunked_array([], "int8"), "mixed", []),
        (pd.Series([2.5, math.nan, 1], index=["columns", "shape", "mask"]), "mixed", [2, 0, 1]),
        (pd.RangeIndex(3, 0, -1), "mixed", [2, 1, 0]),
        (pl.Series([dt.date(2030, 1, 2), None, dt.date(1900, 1, 1)]), "datetime", [2, 0, 1]),
        (np.ma.array(np.array([2, 0, 1], "M8[s]"), mask=[0, 1, 0]), "datetime", [2, 0, 1]),
        (pd.DataFrame({"a": [1, 0, 1], "b": [5, 9, 2]}), sbpq.Fields(1, 4), [1, 2, 0]),
        (pl.DataFrame({"a": [1, 0, 1], "b": [5, 9, 2]}), sbpq.Fields(1, 4), [1, 2, 0]),
        (pa.table({"a": [1, 0, 1], "b": [5, 9, 2]}), sbpq.Fields(1, 4), [1, 2, 0]),
    ],
)
def test_other_columns(column, priority_type, expected):
    q = sbpq.Queue(priority_type=priority_type)
    q.push_many(column)
    assert [position for _, position in q] == expected


@pytest.mark.parametrize(
    ("column", "error", "message"),
    [
        (pd.DataFrame({0: [1.0]}), ValueError, "one column, not a table"),
        (pl.DataFrame({"a": [1.0]}), ValueError, "one column, not a table"),
        (pa.table({"a": [1.0]}), ValueError, "one column, not a table"),
        (np.ma.zeros((2, 2)), ValueError, "one dimension"),
        (pl.Series([None, "a"]), TypeError, r"priorities\[1\].*not str"),
        (pd.Series([None, "a"]), TypeError, r"priorities\[1\].*not str"),
        (pa.array([dt.datetime(2030, 1, 1)]), TypeError, "priority_type='datetime'"),
        (pd.Series([dt.timedelta(1)]), TypeError, "number of seconds"),
        (np.array([1], "m8[ns]"), TypeError, "number of seconds"),
        (pa.chunked_array([[0], [1, 2**62]]), OverflowError, r"priorities\[2\].*'int64'"),
    ],
)
def test_each_error_names_its_cause(column, error, message):
    q = sbpq.Queue()
    with pytest.raises(error, match=message):
        q.push_many(column)
    assert not q


def test_arrow_memory_is_held_during_the_batch_and_then_released():
    gc.collect()
    before = pa.total_allocated_bytes()

    class Temporary:
        def __arrow_c_stream__(self, requested_schema=None):
            return chunked([*range(5000, 0, -1)], "float64").__arrow_c_stream__()

    held = []
    q = sbpq.Queue(1, on_drop=lambda *_: held.append(pa.total_allocated_bytes()))
    q.push_many(Temporary())
    assert (q.pop(), pa.total_allocated_bytes()) == ((1.0, 4999), before)
    assert min(held) >= before + 5000 * 8


def test_no_other_package_is_imported(program):
    output = program("""
        import sys
        sys.modules.update(numpy=None, pandas=None, pyarrow=None)
        import polars, sbpq
        q = sbpq.Queue(1, reverse=True)
        q.push_many(polars.Series([1.5, None, 2.5]), polars.Series(["a", "b", "c"]))
        print(q.pop())
        try:
            moments = polars.Series([0, 1]).cast(polars.Datetime("ns"))
            sbpq.Queue(priority_type="datetime").push_many(moments)
        except ValueError as error:
            print(error)
    """)
    assert output.startswith("(2.5, 'c')\nat priorities[1]: a datetime cannot hold")
