"""The documentation's code, the examples and the benchmark all run."""

import os
import re
import sys

import numpy as np
import pytest

import sbpq

# Loaded by each process of the cluster. It stops all but loopback TCP before the call is made.
LOOPBACK_ONLY = """
import os, sys
from socket import SOCK_STREAM
def audit(event, arguments):
    if event in ("socket.bind", "socket.connect", "socket.sendto"):
        socket, address = arguments
        if isinstance(address, tuple) and (address[0], socket.type) != ("127.0.0.1", SOCK_STREAM):
            os.write(2, f"{event} {address}".encode())
            os._exit(1)
sys.addaudithook(audit)
"""


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_each_block_prints_what_its_comments_say(root, program, page):
    blocks = re.findall(r"^```python\n(.*?)^```", (root / page).read_text(), re.M | re.S)
    assert blocks
    for block in blocks:
        printed = program(block).splitlines()
        promised = re.findall(r"^ *print\(.*\)  # (.*)$", block, re.M)
        assert printed == promised


def test_dask_gives_the_answer_of_a_stable_sort(root, run, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(LOOPBACK_ONLY)
    example = root / "bindings/python/examples/dask_top_k.py"
    output = run(
        sys.executable, example, cwd=tmp_path, env={**os.environ, "PYTHONPATH": str(tmp_path)}
    )
    scores = np.concatenate(
        [np.random.default_rng(shard).random(1_000_000).round(5) for shard in range(8)]
    )
    low = np.flatnonzero(scores < 0.001)
    order = low[np.argsort(scores[low], kind="stable")]
    assert scores[order[99]] == scores[order[100]], "the cut must fall among ties"
    assert output.splitlines() == [f"{scores[index]} {index}" for index in order[:100]]


@pytest.mark.skipif(sys.platform != "linux", reason="names libsbpq.so")
@pytest.mark.timeout(900)
def test_ctypes_on_the_plain_library(root, run):
    run("make", cwd=root)
    output = run(
        sys.executable, "-S", "examples/ctypes_displace.py", "build/native/libsbpq.so", cwd=root
    )
    assert output.splitlines() == [
        "evicted export",
        "refused backup",
        "evicted report",
        "served checkout",
        "served search",
        "served login",
    ]


def test_the_benchmark_contestants_agree(root, run):
    output = run(sys.executable, root / "bindings/python/benchmark.py", "--quick")
    assert "| top-k of 100,000 int64 |" in output


def test_the_version_is_the_librarys(root):
    assert f'\nversion = "{sbpq.__version__}"\n' in (root / "Cargo.toml").read_text()
