"""`traced(files, config)` makes a crate with a specmap.toml. One real server answers for all of them."""

import json

import pytest

from support import projects
from support.host import Host
from support.programs import cli


class Traced:
    def __init__(self, host, root):
        self.host = host
        self.root = root

    def edit(self, files):
        projects.write(self.root, files)
        return self

    def replace(self, path, old, new):
        text = (self.root / path).read_text()
        assert old in text
        return self.edit({path: text.replace(old, new)})

    def write(self):
        return self.host.call("specmap_write", root=str(self.root))

    def check(self):
        return self.host.call("specmap_check", root=str(self.root))

    def trace(self, target, **form):
        return self.host.call("trace_explain", root=str(self.root), target=target, **form)

    def cli(self, *args, **options):
        return cli(self.root, *args, **options)

    @property
    def stored(self):
        return (self.root / "specmap.json").read_bytes()

    def rows(self, part, *keys):
        """Write the index, and give these keys of each entry of one of its lists."""
        reply = self.write()
        assert "wrote" in reply.data["verdict"], reply
        rows = [tuple(entry.get(key) for key in keys) for entry in json.loads(self.stored)[part]]
        return [row[0] for row in rows] if len(keys) == 1 else rows

    def notes(self, code):
        return [(note["file"], note["line"]) for note in self.write().data["notes"] if note["code"] == code]

    def orphans(self):
        return [orphan["symbol"] for orphan in self.write().data["orphans"]]


@pytest.fixture(scope="session")
def specmap_host(tmp_path_factory, private_environment):
    base = tmp_path_factory.getbasetemp()
    with Host(projects.crate(tmp_path_factory.mktemp("launch")), "--allow-root", base) as host:
        yield host


@pytest.fixture
def traced(specmap_host, project):
    def make(files=None, config="", folder="app"):
        roots = "" if "scan_roots" in config else 'scan_roots = ["."]\n'
        root = project(files, folder)
        return Traced(specmap_host, projects.write(root, {"specmap.toml": f'namespace = "n"\n{roots}{config}\n'}))

    return make


@pytest.fixture
def pinned(traced):
    """A green project: one function pinned to r1 of one unit."""
    app = traced("""
        //- spec/A.md
        # Parse {#a}
        `req r1`

        Text.
        //- src/lib.rs
        #[spec(implements = "spec://n/A#a", r = 1)]
        pub fn parse() {}
    """)
    assert app.write().status == "green"
    return app
