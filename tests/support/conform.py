"""`check(text)` builds a project, runs the gate through a real server, and expects exactly the marked findings.

A mark is `//~ RULE`, or `//~ RULE KEY` to pin the key too, on the finding's line; `;` separates several.
"""

import re

import pytest

from rust_ai_native.supervisor.tools.call import Call, Services
from rust_ai_native.supervisor.tools.fields import Place
from rust_ai_native.supervisor.tools.journal import Journal
from support.host import Host
from support.projects import files_of, manifest, write

GATED = '[rust]\nroots = ["."]\nexclude_substrings = []\ngated = ["app"]\n'


@pytest.fixture(scope="package")
def host(tmp_path_factory):
    base = tmp_path_factory.getbasetemp()
    with Host(base, "--allow-root", base, "--report-bytes", 0) as server:
        yield server


class ConformProject:
    """A package `app` at the root, gated unless the files bring their own policy."""

    def __init__(self, host, root):
        self.host = host
        self.root = write(root, {"Cargo.toml": manifest(), "conform.toml": GATED}).resolve()

    def write(self, files):
        write(self.root, files)
        return self

    def policy(self, top="", rust=""):
        return self.write({"conform.toml": f"{top}\n{GATED}{rust}"})

    def read(self, path):
        return (self.root / path).read_text()

    def call(self, tool, **arguments):
        return self.host.call(tool, root=str(self.root), **arguments)

    def check(self, **arguments):
        return self.call("conform_check", **arguments)

    def freeze(self, **arguments):
        return self.call("conform_freeze", **arguments)

    def new(self, **arguments):
        return [finding["fingerprint"] for finding in self.check(**arguments).data["new"]]


@pytest.fixture
def app(host, tmp_path):
    return ConformProject(host, tmp_path / "app")


@pytest.fixture
def check(app):
    def check(text, top="", rust=""):
        files = files_of(text if "//- " in text else re.sub(r"^\n( *)", r"\n\1//- src/a.rs\n\1", text))
        reply = app.policy(top, rust).write(files).check()
        assert reply.status != "refused" and not reply.data["unchecked"], reply
        marked = [
            (path, number, *mark.strip().partition(" ")[::2])
            for path, body in files.items()
            for number, line in enumerate(body.split("\n"), 1)
            for mark in filter(None, line.partition("//~")[2].split(";"))
        ]
        keyed = {mark[:3] for mark in marked if mark[3]}
        found = []
        for each in reply.data["new"]:
            place = each["file"], each["line"], each["rule"]
            found.append((*place, each["fingerprint"].split("|", 2)[2] if place in keyed else ""))
        assert sorted(found) == sorted(marked)
        assert reply.is_error == bool(marked)
        return reply

    return check


@pytest.fixture
def new_call():
    """A call as a fresh process would make it, for engines that have no tool of their own."""
    return lambda root: Call(Place(root, confined=True), Services(), Journal("test"))
