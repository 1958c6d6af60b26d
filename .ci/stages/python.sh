#!/usr/bin/env bash
# The Python package and the ctypes example: lints, stubs and tests.
set -euo pipefail
source .ci/install.sh

python3 -c 'import ensurepip' 2>/dev/null || apt_install python3 python3-venv
command -v git >/dev/null || apt_install git
venv=$SBPQ_TOOLS/python
[ -x "$venv/bin/pip" ] || python3 -m venv "$venv"
PATH=$venv/bin:$PATH
export PIP_DISABLE_PIP_VERSION_CHECK=1

cd bindings/python
pip install --quiet --requirement requirements-dev.txt .

cargo fmt --check
ruff check --config pyproject.toml . ../../examples
ruff format --check --config pyproject.toml . ../../examples
mypy python examples benchmark.py ../../examples/ctypes_displace.py
python -m mypy.stubtest sbpq._native
pytest --quiet
# Last and in release: it reuses pip's build scripts, but the install tests would rebuild after it.
cargo clippy --release --locked -- -D warnings
