import subprocess
import sys
import textwrap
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
