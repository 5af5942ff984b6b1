"""Fixtures: `project(files)` writes a crate, and `serve(root, *flags)` starts a server that ends with the test."""

import os
from contextlib import ExitStack

import pytest
from hypothesis import settings

pytest.register_assert_rewrite("support")

from support import projects  # noqa: E402
from support.host import Host  # noqa: E402

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_environment(tmp_path_factory):
    """Keep the tests out of the user's cache, and the user's cargo settings out of the tests."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            is_cargo_s = name.startswith(("NEXTEST_", "CARGO_TARGET_DIR", "RUSTC_WRAPPER", "RUST_BACKTRACE"))
            if is_cargo_s or name.startswith(("RUST_AI_NATIVE_", "GITHUB_")):
                patch.delenv(name)
        patch.setenv("RUST_AI_NATIVE_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("CARGO_PROFILE_DEV_DEBUG", "false")  # Halves the time to link a test.
        yield


@pytest.fixture
def project(tmp_path):
    return lambda files=None, folder="app": projects.crate(tmp_path / folder, files)


@pytest.fixture
def serve():
    with ExitStack() as hosts:
        yield lambda *arguments, **options: hosts.enter_context(Host(*arguments, **options))
