"""push_many gives what pushing in turn gives, whatever holds its arguments."""

import array
import ctypes

import numpy as np
import pytest

import sbpq

VALUES = np.random.default_rng(1).integers(-100, 100, 5000)
DTYPES = ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "f2", "f4", "f8", "g", "O"]
DTYPES += [">i2", ">u4", ">i8", ">f2", ">f4", ">f8"]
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
    "tuple of floats": tuple((VALUES / 7).tolist()),
    "ints, then a float": [*VALUES.tolist(), 0.5],
    "floats, then an int": [*(VALUES / 7).tolist(), -200],
    "ints, then a sentinel": [*VALUES.tolist(), 2**63],
    "empty": np.array([]),
}


@pytest.mark.parametrize("priorities", PRIORITIES.values(), ids=PRIORITIES.keys())
@pytest.mark.parametrize("capacity", [0, 100, None])
@pytest.mark.parametrize("reverse", [False, True])
def test_same_as_pushing_in_turn(priorities, capacity, reverse):
    def make():
        dropped = []
        q = sbpq.Queue(capacity, reverse=reverse, on_drop=lambda it, _: dropped.append(it[:2]))
        return q, dropped

    (one, one_dropped), (many, many_dropped) = make(), make()
    expected = [one.push(priority, index) for index, priority in enumerate(priorities)]
    admitted = np.ones(len(priorities), bool)
    assert many.push_many(priorities, admitted=admitted) == sum(expected)
    assert admitted.tolist() == expected
    assert repr((list(many), many_dropped)) == repr((list(one), one_dropped))
    assert many.stats()._replace(memory_bytes=0) == one.stats()._replace(memory_bytes=0)


@pytest.mark.parametrize("dtype", ["i8", "i4", "i2", ">i8", "u8", "u4", "u1", ">u8"])
@pytest.mark.parametrize("reverse", [False, True])
def test_whole_ranges_of_ints(dtype, reverse):
    values = np.frombuffer(np.random.default_rng(2).bytes(80_000), dtype)
    q = sbpq.Queue(300, priority_type="int64" if "i" in dtype else "uint64", reverse=reverse)
    q.push_many(values)
    expected = sorted(enumerate(values.tolist()), key=lambda it: it[1], reverse=reverse)
    assert list(q) == [(value, index) for index, value in expected[:300]]


def test_highest_first_does_not_wrap_unsigned_numbers():
    q = sbpq.Queue(2, reverse=True)
    q.push_many(np.array([3, 0, 200, 7], "u4"))
    assert list(q) == [(200, 2), (7, 3)]


@pytest.mark.parametrize("dtype", ["<f2", ">f2"])
def test_every_float16(dtype):
    values = np.arange(2**16, dtype="u2").view(dtype)
    q = sbpq.Queue()
    q.push_many(values)
    priorities, positions = zip(*q, strict=True)
    np.testing.assert_array_equal(np.array(priorities, dtype), values[list(positions)])
    np.testing.assert_array_equal(priorities, np.sort(values.astype("f4")))


def test_a_list_of_ints_of_every_length():
    values = [
        sign * (2**bits + step) for bits in range(63) for step in (-1, 0, 1) for sign in (1, -1)
    ]
    q = sbpq.Queue(priority_type="int64")
    q.push_many([*values, 2**63 - 1, -(2**63)])
    assert [priority for priority, _ in q] == [-(2**63), *sorted(values), 2**63 - 1]


def test_a_priority_may_change_its_list():
    class Meddler:
        def __index__(self):
            del priorities[2:]
            return 7

    priorities = [1.5, Meddler(), *range(1000)]
    q = sbpq.Queue()
    assert (q.push_many(priorities), list(q)) == (2, [(1.5, 0), (7, 1)])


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
        ((np.array([1], "datetime64[ns]"),), {}, TypeError, "priority_type='datetime'"),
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
