"""mypy accepts what works, and refuses what does not."""

import sys

import pytest

# With --strict, an ignore that is not needed is an error too.
PROGRAM = """
import datetime
import sbpq

words, numbers = sbpq.Queue[str](), sbpq.Queue[int]()
print(words.pop()[0] >> 48, words.pop_entry().priority >> 48)
words.pop()[1] + 1  # type: ignore[operator]
numbers.push_many([1])
sbpq.Queue[object]().push_many([1])
words.push_many([1], ["a"])
words.push_many([1])  # type: ignore
words.extend([1])  # type: ignore
words.push_many([1], [1])  # type: ignore[list-item]
words.extend(["a"], key=len)
numbers.extend([1])
words.push(datetime.datetime.now(), "a", key=(1, 2), replace="if_better", ttl=1)
words.push(1, "a", replace="always")  # type: ignore[arg-type]
sbpq.PriorityQueue[tuple[int, str]]().get()[1].upper()
"""


def test_the_stubs(run, tmp_path):
    pytest.importorskip("mypy")
    (tmp_path / "use.py").write_text(PROGRAM)
    run(sys.executable, "-m", "mypy", "--strict", "use.py", cwd=tmp_path)
