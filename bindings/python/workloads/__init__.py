"""What benchmark.py times. A contestant is a generator function, and a row is a race of them."""

import random
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, field
from typing import Any

SPAN = 2**32

# A contestant sets itself up, yields, does the timed work, and yields what makes its answer.
Run = Generator[Callable[[], object] | None, None, None]


@dataclass
class Row:
    workload: str
    size: int
    calls: int
    arguments: tuple[Any, ...]
    # The first is sbpq.
    contestants: Mapping[str, Callable[..., Run]]
    # The least that a rival's time over sbpq's should be.
    targets: Mapping[str, float] = field(default_factory=dict)


_generator = random.Random(1)


def uniform(count: int) -> list[int]:
    return [_generator.randrange(SPAN) for _ in range(count)]
