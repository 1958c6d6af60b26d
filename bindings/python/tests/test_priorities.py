"""Priorities order as Python orders them and come back unchanged, or the push raises."""

import datetime
import enum
import math
import pickle
import random
import struct
import sys
import time
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

import sbpq

DENSE = 4_380_000_000_000_000_000
NARROW = [0, 0.0, 1, 1.0, 0.5, 5e-324, 1e-300, 2**53 - 1, 2**53, 2.0**53, math.inf]
WIDE_INTS = [
    2**53 + 1,
    2**53 + 2,
    10**18,
    10**18 + 1,
    DENSE - 1,
    DENSE,
    2**63 - 1,
    2**63,
    2**64 - 1,
]
WIDE_FLOATS = [2.0**53 + 2, 1e18, 2.0**63, 2.0**64, 1e300, sys.float_info.max]


def both_signs(numbers):
    return numbers + [-number for number in numbers]


def random_floats(rng, count):
    floats = struct.unpack(f"{count}d", rng.randbytes(8 * count))
    return [each for each in floats if not math.isnan(each)]


def cases():
    rng = random.Random(1)
    ints = [rng.randrange(min(2 ** rng.randrange(64), DENSE)) for _ in range(2000)]
    return {
        "wide ints": ("mixed", both_signs(NARROW + WIDE_INTS + ints)),
        "wide floats": ("mixed", both_signs(NARROW + WIDE_FLOATS) + random_floats(rng, 2000)),
        "int64": ("int64", [-(2**63), 2**63 - 1, 2**63 - 2, 3.0, *both_signs([*ints, 2.0**62])]),
        "uint64": ("uint64", [0, 2**63, 2**64 - 2, 2**64 - 1, 2.0**63, *ints]),
    }


@pytest.fixture(params=[False, True], ids=["lowest first", "highest first"])
def reverse(request):
    return request.param


@pytest.fixture(params=cases().values(), ids=cases().keys())
def case(request, reverse):
    """A queue, and the pairs that it must hold."""
    priority_type, numbers = request.param
    pairs = [(number, index) for index, number in enumerate(numbers * 2)]
    random.Random(2).shuffle(pairs)
    q = sbpq.Queue(priority_type=priority_type, reverse=reverse)
    assert all(q.push(*pair) for pair in pairs)
    return q, sorted(pairs, key=lambda pair: pair[0], reverse=reverse)


def test_order_value_and_type_are_kept(case):
    q, expected = case
    assert [(*pair, type(pair[0])) for pair in q.pop_many()] == [
        (*pair, type(pair[0])) for pair in expected
    ]


def test_pop_up_to_compares_exactly_with_any_limit(case, reverse):
    q, expected = case
    limits = [*NARROW, *WIDE_FLOATS, 2**100, 2**62, 2.5]
    limits += [each + step for each in WIDE_INTS for step in (-1, 0, 1)]
    for limit in sorted(both_signs(limits), reverse=reverse):
        due = [pair for pair in expected if (pair[0] >= limit if reverse else pair[0] <= limit)]
        assert q.pop_up_to(limit) == due, limit
        del expected[: len(due)]


def test_nanosecond_timestamps_keep_every_digit():
    now, q = time.time_ns(), sbpq.Queue()
    for priority in (math.inf, now + 1, 0.25, now, -now, -now - 1):
        q.push(priority, None)
    assert [priority for priority, _ in q] == [-now - 1, -now, 0.25, now, now + 1, math.inf]


def test_nan_of_either_sign_is_last(reverse):
    q = sbpq.Queue(reverse=reverse)
    q.push_many([math.nan, -math.nan, math.inf, 2**64 - 1, -math.inf])
    assert [item for _, item in q] == ([2, 3, 4, 0, 1] if reverse else [4, 3, 2, 0, 1])
    assert math.isnan(q.pop_worst()[0])


@pytest.mark.parametrize(("first", "second"), [(10**18 + 1, 1e18), (-1e300, 2**53 + 1)])
def test_wide_ints_and_wide_floats_take_turns(first, second):
    q = sbpq.Queue()
    q.push_many([-math.inf, math.inf, math.nan, 1])
    entry_id, other_id = q.push_with_id(first, "first"), q.push_with_id(0, "other")
    for call in (
        lambda: q.push(second, "second"),
        lambda: q.reprioritize(other_id, second),
        lambda: q.push_many([0, second]),
        lambda: q.push_many(np.array([0] * 5000 + [second])),
        lambda: sbpq.Queue().push_many([first, second]),
    ):
        with pytest.raises(ValueError, match=r"all int\(priority\) or all float\(priority\)"):
            call()
    assert (len(q), q.cancel(entry_id).priority) == (6, first)
    assert q.get(q.push_with_id(second, "second")).priority == second


def test_a_dropped_priority_is_right_after_the_turn_has_changed():
    seen = []

    def on_drop(entry, _):
        seen.append(entry.priority)
        q.push(1e300, None)

    q = sbpq.Queue(on_drop=on_drop)
    q.push_many([10**18 + 1, 10**18 + 2])
    q.clear()
    assert seen == [10**18 + 1, 10**18 + 2]


@pytest.mark.parametrize(
    ("priority_type", "priority", "error", "fix"),
    [
        ("mixed", DENSE + 1, OverflowError, "priority_type='int64'"),
        ("mixed", -DENSE - 1, OverflowError, "priority_type='int64'"),
        ("mixed", 2**63 + 1, OverflowError, "priority_type='uint64'"),
        ("mixed", 2**64, OverflowError, r"float\(priority\)"),
        ("mixed", 10**400, OverflowError, r"float\(priority\)"),
        ("int64", 2**63, OverflowError, "priority_type='uint64'"),
        ("uint64", -1, OverflowError, "priority_type='int64'"),
        ("int64", 0.5, ValueError, "priority_type='mixed'"),
        ("int64", math.inf, ValueError, "priority_type='mixed'"),
        ("int64", 2.0**63, ValueError, "priority_type='mixed'"),
        ("uint64", math.nan, ValueError, "priority_type='mixed'"),
        ("mixed", Fraction(1, 3), ValueError, r"float\(priority\)"),
        ("mixed", Decimal("0.1"), ValueError, r"float\(priority\)"),
        ("mixed", Decimal(2**53 + 1), ValueError, r"float\(priority\)"),
        ("mixed", "1", TypeError, "an int or a float, not str"),
        ("mixed", None, TypeError, "an int or a float"),
        ("mixed", 1j, TypeError, "an int or a float"),
        ("mixed", (1, 2), TypeError, "pack the fields"),
        ("mixed", datetime.datetime(2030, 1, 1), TypeError, "timestamp"),
    ],
)
def test_errors_name_the_fix(priority_type, priority, error, fix):
    q = sbpq.Queue(priority_type=priority_type)
    with pytest.raises(error, match=fix):
        q.push(priority, None)
    with pytest.raises(error, match=fix):
        q.push_many([1, priority])
    assert not q


@pytest.mark.parametrize(
    ("given", "returned"),
    [
        (True, 1),
        (enum.IntEnum("Level", "LOW HIGH").HIGH, 2),
        (np.int64(2**60 + 1), 2**60 + 1),
        (np.uint64(2**64 - 1), 2**64 - 1),
        (np.float32(0.1), 0.10000000149011612),
        (np.float64(0.1), 0.1),
        (Fraction(1, 4), 0.25),
        (Decimal("2.5"), 2.5),
    ],
)
def test_other_numbers_are_taken_when_exact(given, returned):
    q = sbpq.Queue()
    q.push(given, None)
    priority, _ = q.pop()
    assert (priority, type(priority)) == (returned, type(returned))


@pytest.mark.parametrize("widths", [(64,), (8, 48), (1, 62, 1), (3, 1, 4, 1, 5), (1,) * 64])
def test_fields_order_as_tuples(widths, reverse):
    rng = random.Random(3)
    rows = [
        tuple(rng.choice([0, 2**it - 1, rng.getrandbits(it)]) for it in widths) for _ in range(500)
    ]
    q = sbpq.Queue(priority_type=sbpq.Fields(*widths), reverse=reverse)
    q.push_many(rows[:250])
    q.push_many(np.array(rows[250:], "u8"), range(250, 500))
    expected = sorted(zip(rows, range(500), strict=True), key=lambda it: it[0], reverse=reverse)
    copy = pickle.loads(pickle.dumps(q))
    assert (list(q), list(copy), copy.priority_type) == (expected, expected, sbpq.Fields(*widths))
    assert q.pop_up_to(rows[0])[-1][0] == rows[0] != (q.peek()[0] if q else None)


@pytest.mark.parametrize(
    ("priority", "error", "message"),
    [
        ((256, 0), OverflowError, "field 0 .* from 0 to 255, not 256"),
        ((0, -1), OverflowError, "field 1 .* not -1"),
        ((0, 2**70), OverflowError, "field 1 .* 48 bits"),
        ((0, 1.0), TypeError, "field 1 .* an int, not float"),
        ((0,), ValueError, r"Fields\(8, 48\) must have 2 fields, not 1"),
        (5, TypeError, "a tuple of 2 ints, not int"),
    ],
)
def test_fields_are_checked(priority, error, message):
    q = sbpq.Queue(priority_type=sbpq.Fields(8, 48))
    with pytest.raises(error, match=message):
        q.push(priority, None)
    with pytest.raises(error, match=rf"priorities\[1\].*{message}"):
        q.push_many([(np.int8(1), True), priority])
    assert not q


@pytest.mark.parametrize("widths", [(), (0, 8), (-1,), (32, 33)])
def test_fields_must_fit_a_key(widths):
    with pytest.raises(ValueError, match="at most 64"):
        sbpq.Fields(*widths)
