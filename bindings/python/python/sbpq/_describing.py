"""A queue's `repr`."""

import reprlib
from typing import Any

from sbpq._native import Queue

_SHOWN = 5


@reprlib.recursive_repr("<sbpq.Queue ...>")
def describe(queue: Queue[Any]) -> str:
    words = ["sbpq.Queue", f"len={len(queue)}"]
    if queue.capacity is not None:
        words += [f"capacity={queue.capacity}"]
    if queue.priority_type != "mixed":
        words += [str(queue.priority_type)]
    words += [flag for flag in ("reverse", "closed") if getattr(queue, flag)]
    pairs = [repr(pair) for pair in queue.peek_many(_SHOWN)] + ["..."] * (len(queue) > _SHOWN)
    return f"<{' '.join(words)} [{', '.join(pairs)}]>"
