"""pip installs the package from its folder, from a wheel and from a git URL.

Each goes into a folder of its own and is used by an interpreter that sees nothing else.
"""

import shutil
import sys

import pytest

import sbpq

pytestmark = pytest.mark.timeout(900)
PIP = (sys.executable, "-m", "pip", "--quiet")


@pytest.fixture
def install(run, tmp_path):
    def install(source):
        site = tmp_path / "site"
        run(*PIP, "install", "--target", site, source)
        use = "import sbpq; q = sbpq.Queue(1); q.push_many([2, 1], 'ab'); print(q.pop())"
        assert run(sys.executable, "-S", "-c", use, cwd=site) == "(1, 'b')\n"
        assert {"py.typed", "_native.pyi"} <= {path.name for path in (site / "sbpq").iterdir()}
        assert (
            "Permission is hereby granted"
            in next(site.glob("*.dist-info/licenses/LICENSE")).read_text()
        )

    return install


def test_from_the_folder(install, root):
    install(root / "bindings/python")


def test_from_a_wheel(install, run, root, tmp_path):
    run(*PIP, "wheel", "--wheel-dir", tmp_path, root / "bindings/python")
    (wheel,) = tmp_path.glob("sbpq-*.whl")
    install(wheel)


def test_from_a_git_url(install, root, monkeypatch, tmp_path):
    # The clone shares the compiled dependencies, and leaves this tree's build as it is.
    built = root / "bindings/python/target"
    if built.exists():
        shutil.copytree(built, tmp_path / "target")
    monkeypatch.setenv("CARGO_TARGET_DIR", str(tmp_path / "target"))
    install(f"git+{root.as_uri()}#subdirectory=bindings/python")


@pytest.mark.skipif(sys.platform != "linux", reason="reads ELF symbols")
def test_the_module_neither_exports_nor_calls_the_c_interface(run):
    symbols = run("nm", "--dynamic", sbpq._native.__file__)
    assert "PyInit__native" in symbols
    assert "sbpq_" not in symbols
