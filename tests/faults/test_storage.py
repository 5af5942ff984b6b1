"""A full disk, a read-only tree, a corrupt cache and a second server cost no file and give no false green."""

import errno
import fcntl
import os
import random
import resource

import psutil
import pytest
from faults import sample
from faults.sample import CALLS, FAULTY

from rust_ai_native.adapters.upkeep import undo
from rust_ai_native.supervisor.files import write_atomic
from support.programs import executable
from support.projects import tree, write

WRITERS = ["init", "conform_freeze", "specmap_write", "ledger_render", "health", "codemod_add_cell"]
DRAFT = {"file": "src/lib.rs", "content": FAULTY["moved"]}


@pytest.fixture
def due(app):
    """Each writer has something to write, and conform something to find."""
    files = {"src/lib.rs": FAULTY["unsafe"], "spec/more.md": "# Two {#two}\n", **sample.NO_DEBT}
    (app / "discipline/registry/tests-baseline.json").unlink()
    return write(app, files)


def check_nothing_is_written(host, root):
    before = tree(root)
    for tool in WRITERS:
        reply = host.call(tool, **CALLS[tool])
        assert reply.status == "refused" and tree(root) == before, (tool, reply)
    for tool in ("conform_check", "specmap_check", "floor"):
        assert host.call(tool).is_error, tool


def test_a_full_disk(due, serve):
    host = serve(due)
    server = psutil.Process(host.process.pid)
    usual = server.rlimit(resource.RLIMIT_FSIZE)
    server.rlimit(resource.RLIMIT_CORE, (0, 0))  # Past the limit a child gets a signal that would dump core.
    server.rlimit(resource.RLIMIT_FSIZE, (10, usual[1]))
    check_nothing_is_written(host, due)
    server.rlimit(resource.RLIMIT_FSIZE, usual)
    assert [host.call(tool, **CALLS[tool]).status for tool in WRITERS] == ["green"] * len(WRITERS)


@pytest.mark.quick
def test_a_codemod_is_undone_on_a_disk_that_its_check_has_filled(tmp_path, monkeypatch):
    def full(path, read, content):
        raise OSError(errno.ENOSPC, "No space left on device")

    write(tmp_path, {"lib.rs": "mod a;\npub mod b;\nmod c;\n", "b.rs": "new"})
    monkeypatch.setattr(undo, "write_if_unchanged", full)
    new = [(bytes(tmp_path / "b.rs"), b"new")]
    assert undo.CellEdit([], new, bytes(tmp_path / "lib.rs"), b"pub mod b;\n", offset=7, twins=0).undo() == []
    assert tree(tmp_path) == {"lib.rs": b"mod a;\nmod c;\n"}


@pytest.mark.quick
def test_a_write_removes_what_a_killed_writer_left_but_not_a_live_ones(tmp_path):
    write(tmp_path, {".a.json.0123abcd.tmp": "dead", ".a.json.4567abcd.tmp": "live", ".a.json.mine.tmp": "a user's"})
    with (tmp_path / ".a.json.4567abcd.tmp").open() as live:
        fcntl.flock(live, fcntl.LOCK_EX)
        write_atomic(tmp_path / "a.json", "new")
    assert sorted(tree(tmp_path).values()) == [b"a user's", b"live", b"new"]


def test_a_read_only_tree(due, serve):
    """Permissions do not bind root, so it is a mount."""
    sandbox = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", due, due, "--die-with-parent"]
    host = serve(command=[*sandbox, executable("rust-ai-native-mcp"), "--path", due])
    check_nothing_is_written(host, due)
    assert host.call("conform_check").status == "red"
    assert host.call("trace_explain", **CALLS["trace_explain"]).status == "green"
    assert host.close() == 0


DAMAGE = {
    "emptied": lambda path: path.write_bytes(b""),
    "halved": lambda path: os.truncate(path, path.stat().st_size // 2),
    "noise": lambda path: path.write_bytes(random.Random(1).randbytes(path.stat().st_size)),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_corrupt_cache(project, serve, tmp_path, damage):
    root, cache = project({"src/lib.rs": FAULTY["unsafe"].partition("\n")[2]}), tmp_path / "cache"

    def verdicts():
        with serve(root, env={"RUST_AI_NATIVE_CACHE": str(cache)}) as host:
            host.call("init")
            calls = [("conform_check", {}), ("specmap_check", {}), ("tcg_validate", {"file": "src/lib.rs"})]
            calls += [("tcg_validate", {"file": "src/lib.rs", "content": "pub fn a() -> u8 { 'a' }"}), ("tripwire", {})]
            found = [host.call(tool, **arguments).data["verdict"] for tool, arguments in calls]
            assert "result" in host.request("resources/list")
        assert host.leaves_nothing()
        return found

    expected = verdicts()
    for folder, _, names in os.walk(cache):
        for path in (tmp_path / folder / name for name in names):
            if not path.is_symlink():
                DAMAGE[damage](path)
    assert verdicts() == expected


def test_two_servers_on_one_project(due, serve):
    hosts = [serve(due), serve(due)]

    def together(tool, *arguments):
        calls = [host.begin(tool, **given) for host, given in zip(hosts, arguments or [CALLS[tool]] * 2, strict=True)]
        return [host.finish(call).status for host, call in zip(hosts, calls, strict=True)]

    for tool in WRITERS[:-1]:
        assert together(tool) == ["green", "green"], tool
    assert together("floor") == ["green", "green"]
    cells = [sample.CELL | {"cell": name, "variant": name} for name in ("left", "right")]
    assert together("codemod_add_cell", *cells) == ["green", "green"]
    assert "pub mod left;" in (library := (due / "src/lib.rs").read_text()) and "pub mod right;" in library
    assert together("tcg_validate", DRAFT, DRAFT | {"content": library + "// A draft.\n"}) == ["red", "green"]
