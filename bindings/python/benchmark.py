"""Times sbpq beside the usual choices in Python, and prints Markdown tables.

Every contestant in a row gets the same input and must give the same answer.
"""

import argparse
import contextlib
import gc
import itertools
import os
import platform
import time
from collections.abc import Iterable
from functools import partial

import numpy as np
import sortedcontainers

import sbpq
from workloads import Row, crowds, plain, top_k, waiting

# The most that an item may cost with one number of waiters, over its cost with another.
WIDEST_SPREAD = 2


def measure(row: Row, repeats: int) -> dict[str, float]:
    """The least time of each contestant, in ns per call. They take turns."""
    times: dict[str, float] = {}
    answers = []
    for repeat, (name, contestant) in itertools.product(range(repeats), row.contestants.items()):
        with contextlib.closing(contestant(*row.arguments)) as run:
            next(run)
            gc.collect()
            began = time.perf_counter_ns()
            make_answer = next(run)
            took = (time.perf_counter_ns() - began) / row.calls
            times[name] = min(took, times.get(name, took))
            if repeat == 0 and make_answer:
                answers.append(make_answer())
                if answers[-1] != answers[0]:
                    raise SystemExit(
                        f"{name} gave another answer on {row.workload}, size {row.size}"
                    )
    return times


def print_line(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_races(rows: Iterable[Row], repeats: int) -> None:
    print_line("Workload", "Capacity", "sbpq, ns per call or element", "Rivals", "Target")
    print("|---|--:|--:|---|---|")
    for row in rows:
        times = measure(row, repeats)
        own = times.pop("sbpq")
        ratios = [f"{rival} {took / own:.2f}x" for rival, took in times.items()]
        verdicts = [
            f"{rival} {least}x {'met' if times[rival] / own >= least else 'MISSED'}"
            for rival, least in row.targets.items()
        ]
        print_line(
            row.workload, f"{row.size:,}", f"{own:.1f}", ", ".join(ratios), ", ".join(verdicts)
        )


def print_crowds(only: str, items: int, most: int, repeats: int) -> None:
    print_line("Waiting producers", "Waiters", "ns per item", "Spread", "Target")
    print("|---|--:|--:|--:|---|")
    for workload, (run, largest) in crowds.CROWDS.items():
        if only in workload:
            sizes = {f"{n:,}": partial(run, n) for n in (1, 100, min(largest, most))}
            times = measure(Row(workload, 0, items, (items,), sizes), repeats).values()
            spread = max(times) / min(times)
            verdict = f"within {WIDEST_SPREAD}x {'met' if spread <= WIDEST_SPREAD else 'MISSED'}"
            costs = " / ".join(f"{took:,.0f}" for took in times)
            print_line(workload, " / ".join(sizes), costs, f"{spread:.2f}x", verdict)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="only check the answers")
    parser.add_argument("--only", default="", help="only the workloads whose name contains this")
    options = parser.parse_args()
    quick, repeats = options.quick, 1 if options.quick else 5
    calls = 2_000 if quick else 65_536
    rows = itertools.chain(
        plain.rows([16, 256] if quick else [16, 256, 4096, 65_536], calls),
        top_k.rows(*((10_000, 100_000) if quick else (1_000_000, 10_000_000))),
        waiting.rows(calls),
        waiting.async_rows(calls),
    )

    print(
        f"Python {platform.python_version()}, sbpq {sbpq.__version__} ({sbpq.simd()}), "
        f"NumPy {np.__version__}, sortedcontainers {sortedcontainers.__version__}, "
        f"{os.cpu_count()} cores. "
        "A ratio is the rival's time over sbpq's: above 1, sbpq is faster.\n"
    )
    print_races((row for row in rows if options.only in row.workload), repeats)
    print()
    print_crowds(options.only, *((500, 200, 1) if quick else (20_000, 10_000, 3)))


if __name__ == "__main__":
    main()
