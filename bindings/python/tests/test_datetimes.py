"""priority_type="datetime" is exact, and keeps naive and aware moments apart."""

import datetime as dt
import pickle
import random

import numpy as np
import pytest

import sbpq

pd = pytest.importorskip("pandas")

NOON = dt.datetime(2030, 6, 1, 12)
MICROSECOND = dt.timedelta(microseconds=1)
# Where keys turn from microseconds to nanoseconds, and back.
TURNS = [dt.datetime(1688, 1, 1), dt.datetime(2262, 4, 11, 23, 47, 16, 854775)]


def make(**options):
    return sbpq.Queue(priority_type="datetime", **options)


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("as_column", [list, lambda moments: np.array(moments, "datetime64[us]")])
def test_every_datetime_keeps_its_value_and_order(reverse, as_column):
    rng, span = random.Random(1), (dt.datetime.max - dt.datetime.min) // MICROSECOND
    moments = [dt.datetime.min + rng.randrange(span) * MICROSECOND for _ in range(2000)]
    moments += [turn + step * MICROSECOND for turn in TURNS for step in (-1, 0, 1)]
    moments += [dt.datetime.min, dt.datetime.max]
    q = make(reverse=reverse)
    q.push_many(as_column([None, *moments]))
    expected = sorted(moments, reverse=reverse)
    assert [moment for moment, _ in q] == [*expected, None]
    assert list(pickle.loads(pickle.dumps(q))) == list(q)
    for moment in expected:
        assert [it for it, _ in q.pop_up_to(moment)] == [moment]


@pytest.mark.parametrize("reverse", [False, True])
def test_a_limit_may_lie_outside_the_years_of_datetime(reverse):
    q = make(reverse=reverse)
    q.push_many([dt.datetime.min, dt.datetime.max, None])
    before, after = sorted([np.datetime64("-500000"), np.datetime64("900000")], reverse=reverse)
    assert (len(q.pop_up_to(before)), len(q.pop_up_to(after))) == (0, 2)


def test_nanoseconds_are_kept():
    moments = np.datetime64(NOON, "ns") + np.array([2, 1000, 1, 0])
    q = make()
    q.push_many(moments)
    q.push(pd.Timestamp.max, 4)
    assert list(q) == [
        (NOON, 3),
        (moments[2], 2),
        (moments[0], 0),
        (NOON + MICROSECOND, 1),
        (pd.Timestamp.max.to_datetime64(), 4),
    ]
    aware = pd.Timestamp(moments[0], tz="UTC")
    q.clear()
    q.push(aware.tz_convert(dt.timezone(dt.timedelta(hours=2))), 5)
    assert pickle.loads(pickle.dumps(q)).pop() == (aware, 5)


@pytest.mark.parametrize("unit", ["Y", "M", "W", "D", "h", "10m", "s", "ms", "us", "ns"])
@pytest.mark.parametrize("order", "<>")
def test_every_unit(unit, order):
    moments = np.array(["2031", "NaT", "1969", "2030"], "M8[Y]").astype(f"{order}M8[{unit}]")
    one, many = make(), make()
    many.push_many(moments)
    for position, moment in enumerate(moments):
        one.push(moment, position)
    expected = [(moments[it].astype("M8[us]").item(), it) for it in (2, 3, 0, 1)]
    assert list(one) == list(many) == expected


def test_aware_datetimes_order_by_the_instant():
    q = make()
    assert q.pop_up_to(NOON.replace(tzinfo=dt.UTC)) == []
    moments = [NOON.replace(tzinfo=dt.timezone(dt.timedelta(hours=it))) for it in (-5, 9, 0)]
    q.push_many(moments)
    assert [(it, it.tzinfo) for it, _ in q] == [(it, dt.UTC) for it in sorted(moments)]


@pytest.mark.parametrize("zones", [(None, dt.UTC), (dt.UTC, None)])
def test_naive_and_aware_do_not_mix(zones):
    first, second = (NOON.replace(tzinfo=zone) for zone in zones)
    q = make()
    q.push_many([first, pd.NaT])
    for call in (
        lambda: q.push(second, None),
        lambda: q.push_many(pd.Series([pd.NaT, second])),
        lambda: q.pop_up_to(second),
        lambda: make().push_many([first, second]),
    ):
        with pytest.raises(TypeError, match="naive and aware"):
            call()
    assert q.pop() == (first, 0)
    q.push(second, 2)
    assert list(q) == [(second, 2), (None, 1)]


@pytest.mark.parametrize(
    ("priority", "error", "message"),
    [
        (5, TypeError, "a datetime or a datetime64, not int"),
        (np.datetime64("10000"), OverflowError, "years 1 to 9999"),
        (np.datetime64("1680-01-01T00:00:00.000000001"), ValueError, "whole number of micro"),
        (np.datetime64(1, "ps"), ValueError, "finer than a nanosecond"),
    ],
)
def test_errors_name_the_cause(priority, error, message):
    with pytest.raises(error, match=message):
        make().push(priority, None)
    with pytest.raises(error, match=rf"priorities\[0\].*{message}"):
        make().push_many(np.array([priority]))
