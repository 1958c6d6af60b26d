import subprocess
import sys
import textwrap
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def root():
    """The repository."""
    return Path(__file__).resolve().parents[3]


@pytest.fixture(scope="session")
def run():
    """Runs a command, which must succeed, and returns its output."""

    def run(*command, quiet=False, **options):
        done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        assert not (quiet and done.stderr), done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="session")
def program(run):
    """Runs source in a new interpreter, which must exit cleanly, and returns its output."""
    return lambda source: run(
        sys.executable, "-X", "dev", "-c", textwrap.dedent(source), quiet=True, timeout=100
    )


@pytest.fixture
def unraisable(monkeypatch):
    """The types of the exceptions that reach sys.unraisablehook."""
    seen = []
    monkeypatch.setattr(sys, "unraisablehook", lambda report: seen.append(report.exc_type))
    return seen


@pytest.fixture
def waiting():
    """Starts a call on a thread, and returns its future once it has had time to block."""
    pool, queues = ThreadPoolExecutor(32), []

    def start(method, *arguments, **options):
        def call():
            begun.set()
            return method(*arguments, **options)

        queues.append(method.__self__)
        begun = threading.Event()
        future = pool.submit(call)
        begun.wait()
        time.sleep(0.02)
        assert not future.done()
        return future

    yield start
    for q in queues:
        q.close()
    pool.shutdown()
