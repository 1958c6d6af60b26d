"""Times sbpq beside the usual choices in Python, and prints a Markdown table of ratios.

Every contestant in a row gets the same input and must give the same answer.
"""

import argparse
import gc
import heapq
import itertools
import os
import platform
import queue
import random
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import sortedcontainers
from numpy.typing import NDArray

import sbpq

SPAN = 2**32
RIVALS = ["heapq", "SortedList", "PriorityQueue", "argpartition"]

Pairs = list[tuple[float, int]]
# A contestant sets itself up, yields, does the timed work, and yields what makes its answer.
Run = Iterator[Callable[[], object] | None]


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


def two_threads_sbpq(size: int, priorities: list[int]) -> Run:
    q: sbpq.Queue[int] = sbpq.Queue(size)
    producer = threading.Thread(target=lambda: [q.push_wait(it, it) for it in priorities])
    yield None
    producer.start()
    taken = [q.pop_wait()[1] for _ in priorities]
    producer.join()
    yield partial(sorted, taken)


def two_threads_stdlib(size: int, priorities: list[int]) -> Run:
    q: queue.PriorityQueue[tuple[int, int, int]] = queue.PriorityQueue(size)

    def produce() -> None:
        for count, priority in enumerate(priorities):
            q.put((priority, count, priority))

    producer = threading.Thread(target=produce)
    yield None
    producer.start()
    taken = [q.get()[2] for _ in priorities]
    producer.join()
    yield partial(sorted, taken)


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


def top_k_sbpq(k: int, values: NDArray[Any]) -> Run:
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


@dataclass
class Row:
    workload: str
    size: int
    calls: int
    arguments: tuple[Any, ...]
    contestants: Mapping[str, Callable[..., Run]]


def rows(sizes: list[int], calls: int, elements: int) -> Iterator[Row]:
    generator = random.Random(1)

    def uniform(count: int) -> list[int]:
        return [generator.randrange(SPAN) for _ in range(count)]

    for size in sizes:
        rounds = [uniform(size) for _ in range(max(1, calls // size))]
        runs = {"sbpq": fill_drain_sbpq, "heapq": fill_drain_heapq, "SortedList": fill_drain_sorted}
        yield Row("fill-drain", size, 2 * size * len(rounds), (rounds,), runs)
    for size in sizes:
        holds = {"sbpq": hold_sbpq, "heapq": hold_heapq, "SortedList": hold_sorted}
        holds["PriorityQueue"] = hold_stdlib
        yield Row("hold", size, 2 * calls, (uniform(size), uniform(calls)), holds)
    keep = {"sbpq": keep_best_sbpq, "heapq": keep_best_heapq, "SortedList": keep_best_sorted}
    for size in sizes:
        falling = [it - index * (SPAN // size) for index, it in enumerate(uniform(calls))]
        yield Row("evict", size, calls, (uniform(size), falling), keep)
    for size in (16, 4096):
        stream = (uniform(size), uniform(max(calls, 100 * size)))
        yield Row("top-k of a list, `push`", size, len(stream[1]), stream, keep)
        batch = {**keep, "sbpq": keep_best_batch}
        yield Row("top-k of a list, `push_many`", size, len(stream[1]), stream, batch)
    for size in (16, 4096):
        waiting = {"sbpq": hold_waiting_sbpq, "PriorityQueue": hold_stdlib}
        yield Row("hold, blocking calls", size, 2 * calls, (uniform(size), uniform(calls)), waiting)
        threads = {"sbpq": two_threads_sbpq, "PriorityQueue": two_threads_stdlib}
        yield Row("1 + 1 threads", size, 2 * calls, (size, uniform(calls)), threads)
    numbers = np.random.default_rng(1)
    for values in (
        numbers.random(elements),
        numbers.random(elements, np.float32),
        numbers.integers(SPAN, size=elements),
    ):
        top = {"sbpq": top_k_sbpq, "argpartition": top_k_numpy}
        yield Row(f"top-k of {elements:,} {values.dtype}", 100, elements, (100, values), top)


def measure(row: Row, repeats: int) -> dict[str, float]:
    """The least time of each contestant, in ns per call. They take turns."""
    times: dict[str, float] = {}
    expected = None
    for repeat, (name, contestant) in itertools.product(range(repeats), row.contestants.items()):
        run = contestant(*row.arguments)
        next(run)
        gc.collect()
        began = time.perf_counter_ns()
        make_answer = next(run)
        took = (time.perf_counter_ns() - began) / row.calls
        times[name] = min(took, times.get(name, took))
        if repeat == 0 and make_answer:
            answer = make_answer()
            if answer != (expected := expected or answer):
                raise SystemExit(f"{name} gave another answer on {row.workload}, size {row.size}")
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="only check the answers")
    parser.add_argument("--only", default="", help="only the workloads whose name contains this")
    options = parser.parse_args()
    plan = (
        rows([16, 256], 2_000, 100_000)
        if options.quick
        else rows([16, 256, 4096, 65_536], 65_536, 10_000_000)
    )

    print(
        f"Python {platform.python_version()}, sbpq {sbpq.__version__} ({sbpq.simd()}), "
        f"NumPy {np.__version__}, sortedcontainers {sortedcontainers.__version__}, "
        f"{os.cpu_count()} cores. "
        "A ratio is the rival's time over sbpq's: above 1, sbpq is faster.\n"
    )
    print("| Workload | Capacity | sbpq, ns per call or element |", " | ".join(RIVALS), "|")
    print("|---|" + "--:|" * (2 + len(RIVALS)))
    for row in plan:
        if options.only in row.workload:
            times = measure(row, 1 if options.quick else 5)
            ratios = [f"{times[it] / times['sbpq']:.1f}x" if it in times else "" for it in RIVALS]
            print(
                f"| {row.workload} | {row.size:,} | {times['sbpq']:.1f} |",
                " | ".join(ratios),
                "|",
                flush=True,
            )


if __name__ == "__main__":
    main()
