"""push_many gives what pushing in turn gives, whatever holds its arguments."""

import array
import ctypes

import numpy as np
import pytest

import sbpq

VALUES = np.random.default_rng(1).integers(-100, 100, 5000)
DTYPES = ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "f2", "f4", "f8", "g", ">i8", ">f8", "O"]
PRIORITIES = {
    **{dtype: VALUES.astype(dtype) for dtype in DTYPES},
    "u8": (VALUES + 100).astype("u8"),
    "bool": VALUES > 0,
    "fractions": VALUES / 7,
    "nanoseconds": VALUES + 1_800_000_000_000_000_000,
    "huge floats": VALUES * 1e300,
    "strided": (VALUES / 7)[::-3],
    "column": VALUES.reshape(-1, 2)[:, 1],
    "broadcast": np.broadcast_to(2.5, 3000),
    "unaligned": np.frombuffer(b"x" + VALUES.tobytes(), "i8", offset=1),
    "array": array.array("d", VALUES),
    "memoryview": memoryview(array.array("i", VALUES))[::2],
    "bytes": VALUES.astype("u1").tobytes(),
    "ctypes": (ctypes.c_int32 * len(VALUES))(*VALUES),
    "list": VALUES.tolist(),
    "empty": np.array([]),
}


@pytest.mark.parametrize("priorities", PRIORITIES.values(), ids=PRIORITIES.keys())
@pytest.mark.parametrize("capacity", [0, 100, None])
def test_same_as_pushing_in_turn(priorities, capacity):
    def make():
        dropped = []
        return sbpq.Queue(capacity, on_drop=lambda entry, _: dropped.append(entry[:2])), dropped

    (one, one_dropped), (many, many_dropped) = make(), make()
    expected = [one.push(priority, index) for index, priority in enumerate(priorities)]
    admitted = np.ones(len(priorities), bool)
    assert many.push_many(priorities, admitted=admitted) == sum(expected)
    assert admitted.tolist() == expected
    assert repr((list(many), many_dropped)) == repr((list(one), one_dropped))
    assert many.stats()[:-1] == one.stats()[:-1]


@pytest.mark.parametrize("dtype", ["int64", "uint64"])
def test_whole_64_bit_ranges(dtype):
    values = np.frombuffer(np.random.default_rng(2).bytes(80_000), dtype)
    q = sbpq.Queue(priority_type=dtype)
    q.push_many(values)
    assert [priority for priority, _ in q] == sorted(values.tolist())


def test_top_k_is_a_stable_argsort():
    values = np.random.default_rng(3).normal(size=200_000).round(1)
    values[::1000] = np.nan
    q = sbpq.Queue(500)
    q.push_many(values)
    assert [index for _, index in q] == np.argsort(values, kind="stable")[:500].tolist()


@pytest.mark.parametrize(
    "items",
    [
        range(3000),
        range(10**12, 10**12 - 21_000, -7),
        range(2**61 - 1500, 2**61 + 1500),
        range(2**70, 2**70 + 3000),
        np.arange(-1500, 1500),
        np.arange(3000) + 2**62,
        np.arange(3000) / 2,
        [str(each) for each in range(3000)],
    ],
    ids=lambda items: f"{type(items).__name__} from {items[0]}",
)
def test_items(items):
    q = sbpq.Queue()
    q.push_many(np.zeros(3000), items)
    assert [item for _, item in q] == list(items)


def test_iterators():
    q = sbpq.Queue()
    q.push_many(iter([2, 1.5]), iter("ab"))
    assert list(q) == [(1.5, "b"), (2, "a")]


@pytest.mark.parametrize(
    ("arguments", "options", "error", "message"),
    [
        (([0, 0], "a"), {}, ValueError, "2 priorities but 1 items"),
        ((np.zeros(1), range(2)), {}, ValueError, "1 priorities but 2 items"),
        ((np.zeros((2, 2)),), {}, ValueError, "one dimension"),
        ((np.zeros((2, 1)),), {}, ValueError, "one dimension"),
        ((np.array([1j]),), {}, TypeError, "int or a float"),
        ((np.array([1], "datetime64[ns]"),), {}, TypeError, "int or a float"),
        ((5,), {}, TypeError, "not iterable"),
        (([0, "x"],), {}, TypeError, r"priorities\[1\]"),
        ((np.array([0] * 3000 + [2**62]),), {}, OverflowError, r"priorities\[3000\]"),
        (([0],), {"admitted": bytearray(2)}, ValueError, "admitted must be"),
        (([0],), {"admitted": b"x"}, ValueError, "admitted must be"),
    ],
)
@pytest.mark.filterwarnings("ignore:Casting complex")
def test_a_bad_batch_pushes_nothing(arguments, options, error, message):
    q = sbpq.Queue(1)
    q.push(1, "kept")
    with pytest.raises(error, match=message):
        q.push_many(*arguments, **options)
    assert list(q) == [(1, "kept")]


def test_a_handler_may_empty_the_arguments():
    priorities, items = list(range(5000, 0, -1)), [[each] for each in range(5000)]
    q = sbpq.Queue(1, on_drop=lambda *_: (priorities.clear(), items.clear()))
    assert q.push_many(priorities, items) == 5000
    assert q.pop() == (1, [4999])


def test_closing_ends_a_batch():
    q = sbpq.Queue(1, on_drop=lambda *_: q.close())
    admitted = np.ones(5000, bool)
    with pytest.raises(sbpq.Closed):
        q.push_many(-np.arange(5000), admitted=admitted)
    assert 0 < admitted.sum() == q.stats().admitted < 5000


def test_numpy_is_not_needed(program):
    output = program("""
        import array, sys
        sys.modules["numpy"] = None
        import sbpq
        q = sbpq.Queue(1)
        q.push_many(array.array("d", [2.5, 1.5]))
        print(q.pop())
    """)
    assert output == "(1.5, 1)\n"
