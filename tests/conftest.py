"""Fixtures: `project(files)` writes a crate, and `serve(root, *flags)` starts a server that ends with the test."""

import gc
import os
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import settings

pytest.register_assert_rewrite("support")

from support import projects  # noqa: E402
from support.host import Host  # noqa: E402

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.register_profile("quick", settings.get_profile("seeded"), max_examples=20)
settings.load_profile("seeded")
gc.set_threshold(100_000)

TESTS = Path(__file__).parent
USERS_PATH = os.environ["PATH"]
THROUGH_RUSTUP = {"faults", "operate", "product", "project", "snippets", "supervisor", "upkeep", "workflows"}
"""The other folders call the toolchain's programs directly, since rustup's proxies take much of a tiny crate's time."""


def pytest_sessionfinish():
    """With the threshold above, this spares each worker some seconds of searching for cycles."""
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def private_environment(tmp_path_factory, pytestconfig):
    """Keep the tests out of the user's cache, and the user's cargo settings out of the tests."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            is_cargo_s = name.startswith(("NEXTEST_", "CARGO_TARGET_DIR", "RUSTC_WRAPPER", "RUST_BACKTRACE"))
            if is_cargo_s or name.startswith(("RUST_AI_NATIVE_", "GITHUB_")):
                patch.delenv(name)
        patch.setenv("RUST_AI_NATIVE_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("CARGO_PROFILE_DEV_DEBUG", "false")  # Halves the time to link a test.
        patch.setenv("PATH", first_on_path(pytestconfig), prepend=os.pathsep)
        yield


def first_on_path(config):
    """Under `--quick`, a folder of programs that fail the test. Otherwise the toolchain's own programs."""
    if is_quick(config):
        return str(TESTS / "support/no_cargo")
    sysroot = subprocess.run(["rustc", "--print", "sysroot"], capture_output=True, text=True, check=True).stdout
    return f"{sysroot.strip()}/bin"


def is_quick(config):
    return config.getoption("markexpr") == "quick"


@pytest.fixture(scope="module", autouse=True)
def way_to_cargo(request):
    with pytest.MonkeyPatch.context() as patch:
        if request.path.relative_to(TESTS).parts[0] in THROUGH_RUSTUP and not is_quick(request.config):
            patch.setenv("PATH", USERS_PATH)
        yield


@pytest.fixture
def project(tmp_path):
    return lambda files=None, folder="app": projects.crate(tmp_path / folder, files)


@pytest.fixture
def serve():
    with ExitStack() as hosts:
        yield lambda *arguments, **options: hosts.enter_context(Host(*arguments, **options))
