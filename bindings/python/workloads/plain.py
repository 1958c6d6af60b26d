"""One thread that never waits."""

import heapq
import itertools
import queue
from collections.abc import Iterator
from functools import partial
from typing import Any

import sortedcontainers

import sbpq
from workloads import SPAN, Row, Run, uniform

Pairs = list[tuple[float, int]]


def filled_sbpq(start: list[int]) -> sbpq.Queue[int]:
    filled: sbpq.Queue[int] = sbpq.Queue(len(start))
    filled.push_many(start, list(range(len(start))))
    return filled


def triples(start: list[int], sign: int = 1) -> list[tuple[int, int, int]]:
    return [(sign * priority, sign * item, item) for item, priority in enumerate(start)]


def pairs(entries: Any, sign: int = 1) -> Pairs:
    ordered = sorted(entries, reverse=sign < 0)
    return [(sign * priority, item) for priority, _, item in ordered]


def fill_drain_sbpq(rounds: list[list[int]]) -> Run:
    q: sbpq.Queue[int] = sbpq.Queue(len(rounds[0]))
    yield None
    for priorities in rounds:
        for priority in priorities:
            q.push(priority, priority)
        drained = [q.pop()[1] for _ in priorities]
    yield lambda: drained


def fill_drain_heapq(rounds: list[list[int]]) -> Run:
    heap: list[tuple[int, int, int]] = []
    push, pop, count = heapq.heappush, heapq.heappop, itertools.count()
    yield None
    for priorities in rounds:
        for priority in priorities:
            push(heap, (priority, next(count), priority))
        drained = [pop(heap)[2] for _ in priorities]
    yield lambda: drained


def fill_drain_sorted(rounds: list[list[int]]) -> Run:
    entries, count = sortedcontainers.SortedList(), itertools.count()
    yield None
    for priorities in rounds:
        for priority in priorities:
            entries.add((priority, next(count), priority))
        drained = [entries.pop(0)[2] for _ in priorities]
    yield lambda: drained


def hold_sbpq(start: list[int], steps: list[int]) -> Run:
    q = filled_sbpq(start)
    yield None
    for step in steps:
        priority, item = q.pop()
        q.push(priority + step, item)
    yield q.pop_many


def hold_heapq(start: list[int], steps: list[int]) -> Run:
    heap = triples(start)
    heapq.heapify(heap)
    push, pop, count = heapq.heappush, heapq.heappop, itertools.count(len(start))
    yield None
    for step in steps:
        priority, _, item = pop(heap)
        push(heap, (priority + step, next(count), item))
    yield partial(pairs, heap)


def hold_sorted(start: list[int], steps: list[int]) -> Run:
    entries, count = sortedcontainers.SortedList(triples(start)), itertools.count(len(start))
    yield None
    for step in steps:
        priority, _, item = entries.pop(0)
        entries.add((priority + step, next(count), item))
    yield partial(pairs, entries)


def hold_waiting_sbpq(start: list[int], steps: list[int]) -> Run:
    q = filled_sbpq(start)
    yield None
    for step in steps:
        priority, item = q.pop_wait()
        q.push_wait(priority + step, item)
    yield q.pop_many


def hold_stdlib(start: list[int], steps: list[int]) -> Run:
    q: queue.PriorityQueue[tuple[int, int, int]] = queue.PriorityQueue(len(start))
    count = itertools.count(len(start))
    for entry in triples(start):
        q.put(entry)
    yield None
    for step in steps:
        priority, _, item = q.get()
        q.put((priority + step, next(count), item))
    yield partial(pairs, q.queue)


def keep_best_sbpq(start: list[int], priorities: list[int]) -> Run:
    q = filled_sbpq(start)
    yield None
    for item, priority in enumerate(priorities, len(start)):
        q.push(priority, item)
    yield q.pop_many


def keep_best_batch(start: list[int], priorities: list[int]) -> Run:
    q = filled_sbpq(start)
    yield None
    q.push_many(priorities, range(len(start), len(start) + len(priorities)))
    yield q.pop_many


def keep_best_heapq(start: list[int], priorities: list[int]) -> Run:
    """A max-heap with the worst priority cached. It cannot pop the best entry."""
    heap, replace = triples(start, -1), heapq.heapreplace
    heapq.heapify(heap)
    worst = -heap[0][0]
    yield None
    for item, priority in enumerate(priorities, len(start)):
        if priority < worst:
            replace(heap, (-priority, -item, item))
            worst = -heap[0][0]
    yield partial(pairs, heap, -1)


def keep_best_sorted(start: list[int], priorities: list[int]) -> Run:
    entries = sortedcontainers.SortedList(triples(start))
    worst = entries[-1][0]
    yield None
    for item, priority in enumerate(priorities, len(start)):
        if priority < worst:
            entries.pop()
            entries.add((priority, item, item))
            worst = entries[-1][0]
    yield partial(pairs, entries)


def rows(sizes: list[int], calls: int) -> Iterator[Row]:
    def beat_heapq(size: int) -> dict[str, float]:
        return {"heapq": 3 if size >= 4096 else 1}

    for size in sizes:
        rounds = [uniform(size) for _ in range(max(1, calls // size))]
        runs = {"sbpq": fill_drain_sbpq, "heapq": fill_drain_heapq, "SortedList": fill_drain_sorted}
        yield Row("fill-drain", size, 2 * size * len(rounds), (rounds,), runs, beat_heapq(size))
    holds = {"sbpq": hold_sbpq, "heapq": hold_heapq, "SortedList": hold_sorted}
    holds["queue.PriorityQueue"] = hold_stdlib
    for size in sizes:
        targets = {**beat_heapq(size), "queue.PriorityQueue": 10}
        yield Row("hold", size, 2 * calls, (uniform(size), uniform(calls)), holds, targets)
    keep = {"sbpq": keep_best_sbpq, "heapq": keep_best_heapq, "SortedList": keep_best_sorted}
    for size in sizes:
        falling = [it - index * (SPAN // size) for index, it in enumerate(uniform(calls))]
        yield Row("evict", size, calls, (uniform(size), falling), keep, beat_heapq(size))
    for size in (16, 4096):
        stream = (uniform(size), uniform(max(calls, 100 * size)))
        yield Row("top-k of a list, `push`", size, len(stream[1]), stream, keep, beat_heapq(size))
        batch = {**keep, "sbpq": keep_best_batch}
        yield Row(
            "top-k of a list, `push_many`", size, len(stream[1]), stream, batch, beat_heapq(size)
        )
    waiting = {"sbpq": hold_waiting_sbpq, "queue.PriorityQueue": hold_stdlib}
    for size in (16, 4096):
        steps = (uniform(size), uniform(calls))
        yield Row(
            "hold, blocking calls", size, 2 * calls, steps, waiting, {"queue.PriorityQueue": 10}
        )
