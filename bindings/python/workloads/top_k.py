"""The best few of many, from an empty queue to the sorted answer."""

import heapq
import operator
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

import sbpq
from workloads import SPAN, Row, Run, uniform


def top_k_sbpq(k: int, values: NDArray[Any] | list[Any]) -> Run:
    yield None
    q: sbpq.Queue[int] = sbpq.Queue(k)
    q.push_many(values)
    best = q.pop_many()
    yield lambda: [priority for priority, _ in best]


def top_k_numpy(k: int, values: NDArray[Any]) -> Run:
    """Not stable, so only the values are compared."""
    yield None
    best = np.argpartition(values, k - 1)[:k]
    best = best[np.argsort(values[best])]
    yield values[best].tolist


def top_k_nsmallest(k: int, values: list[Any]) -> Run:
    yield None
    best = heapq.nsmallest(k, values)
    yield lambda: best


def by_key_sbpq(k: int, records: list[tuple[int, int]]) -> Run:
    yield None
    q: sbpq.Queue[tuple[int, int]] = sbpq.Queue(k)
    q.extend(records, key=operator.itemgetter(1))
    best = [record for _, record in q.pop_many()]
    yield lambda: best


def by_key_nsmallest(k: int, records: list[tuple[int, int]]) -> Run:
    yield None
    best = heapq.nsmallest(k, records, key=operator.itemgetter(1))
    yield lambda: best


def rows(items: int, elements: int) -> Iterator[Row]:
    ints = uniform(items)
    of_list = {"sbpq": top_k_sbpq, "heapq.nsmallest": top_k_nsmallest}
    for name, values in (("ints", ints), ("floats", [it / SPAN for it in ints])):
        for k in (10, 100, 1000):
            workload = f"top-k of a list of {items:,} {name}"
            yield Row(workload, k, items, (k, values), of_list, {"heapq.nsmallest": 3})
    by_key = {"sbpq": by_key_sbpq, "heapq.nsmallest": by_key_nsmallest}
    for k in (10, 1000):
        yield Row("top-k by `extend` with a key", k, items, (k, list(enumerate(ints))), by_key)
    numbers = np.random.default_rng(1)
    of_array = {"sbpq": top_k_sbpq, "argpartition": top_k_numpy}
    for array in (
        numbers.random(elements),
        numbers.random(elements, np.float32),
        numbers.integers(SPAN, size=elements),
    ):
        workload = f"top-k of {elements:,} {array.dtype}"
        yield Row(workload, 100, elements, (100, array), of_array, {"argpartition": 2})
