"""`check(root, file, content)` validates on a server that has no analyzer, which most of these tests do not need."""

import os
from pathlib import Path

import pytest

from support.host import Host


@pytest.fixture(scope="session")
def no_analyzer():
    return {"RUST_AI_NATIVE_ANALYZER": "no-such-analyzer"}


@pytest.fixture(scope="session")
def server(tmp_path_factory, no_analyzer):
    base = tmp_path_factory.getbasetemp()
    flags = ("--allow-root", base, "--tools", "core,dev")
    with Host(tmp_path_factory.mktemp("launch"), *flags, env=no_analyzer) as host:
        yield host


@pytest.fixture(scope="session")
def check(server):
    def validate(root, file="src/lib.rs", content=None, *, host=server, **more):
        reply = host.call("tcg_validate", root=str(root), file=file, content=content, **more)
        errors = [each for each in reply.data.get("diagnostics", []) if each["category"] == "error"]
        reply.codes = sorted({each["code"] for each in errors})
        reply.places = [(each.get("file"), each["line"]) for each in errors]
        assert reply.is_error == (reply.status != "green")
        return reply

    return validate


@pytest.fixture
def holders():
    """The files of our cache, run logs and shadows included, that hold some text."""

    def search(text):
        found = []
        for folder, _, names in os.walk(os.environ["RUST_AI_NATIVE_CACHE"]):
            for path in (Path(folder, name) for name in names):
                try:
                    found += [path] if text.encode() in path.read_bytes() else []
                except OSError:
                    continue
        return found

    return search
