"""Over MCP, no argument of any tool reaches outside the root, becomes an option or code, or costs a file."""

import shutil

import pytest
from faults.sample import CALLS, CELL, URI

from support.projects import tree, write

SECRET = "kept_outside_91c4"
PATHS = {"root", "file", "drafts", "edits", "baseline", "out", "debt", "corpus", "report", "crate", "scope"}
TO_PROGRAMS = {"base", "features", "package", "filter", "profile", "partition", "cell", "test"}
OTHERS = {"language", "run", "resume", "position", "content", "prefix", "engine", "name", "new_name", "target"}
INTO_FILES = {"namespace", "cell", "seam", "variant", "spec_uri"}


@pytest.fixture
def outside(app):
    folder = app.parent / "outside"
    shutil.rmtree(folder, ignore_errors=True)
    files = {name: content.replace(b"one", SECRET.encode()) for name, content in tree(app).items()}
    return write(folder, files | {"notes.json": SECRET})


def arguments_named(host, names):
    for tool, declared in host.tools().items():
        for name, schema in declared["inputSchema"]["properties"].items():
            if name in names and schema["type"] in ("string", "array"):
                yield tool, name


def call_with(host, tool, name, value):
    lists = {
        "features": value,
        "drafts": {"file": value, "content": ""},
        "edits": {"file": value, "old": "a", "new": ""},
    }
    shaped = [lists[name]] if name in lists else value
    needed = {"changed": True} if (tool, name) == ("test_gate", "base") else {}
    return host.call(tool, **CALLS[tool] | needed | {name: shaped})


def test_these_tests_know_every_tool_and_text_argument(app, serve):
    tools = serve(app, "--tools", "core,dev").tools()
    schemas = [each for tool in tools.values() for each in tool["inputSchema"]["properties"].items()]
    assert tools.keys() == CALLS.keys()
    texts = {name for name, schema in schemas if schema["type"] in ("string", "array")}
    assert texts == PATHS | TO_PROGRAMS | OTHERS | INTO_FILES


def test_no_path_argument_leaves_the_root(app, outside, serve):
    host, before = serve(app, "--tools", "core,dev"), tree(outside)
    (app / "target/out").unlink(missing_ok=True)
    (app / "target/out").symlink_to(outside)
    for tool, name in arguments_named(host, PATHS):
        ends = {"root": [""], "crate": [""], "corpus": ["corpus"], "file": ["src/lib.rs", "src/new.rs"]}
        for end in ends.get("file" if name in ("drafts", "edits") else name, ["notes.json", "new/new.json"]):
            for start in ("../outside", outside, "target/out", "missing/../../outside", "target/out/../outside"):
                reply = call_with(host, tool, name, f"{start}/{end}")
                assert reply.status == "refused" and SECRET not in reply.text, (tool, name, start, reply)
                assert name == "scope" or "root" in reply.text.rpartition("\nroot:")[0] + reply.data["verdict"]
    assert tree(outside) == before and not host.events("child.started")


@pytest.mark.parametrize(
    ("tool", "link"),
    [
        ("init", "discipline"),
        ("health", "discipline"),
        ("ledger_render", "discipline/DEBT.md"),
        ("conform_freeze", "conform-baseline.json"),
        ("specmap_write", "specmap.json"),
        ("trace_explain", ".ledger"),
        ("codemod_add_cell", "src/lib.rs"),
        ("codemod_add_cell", "tests"),
    ],
)
def test_no_tool_writes_through_a_link_that_leads_outside(app, outside, serve, tmp_path, tool, link):
    root = write(tmp_path / "app", tree(app))
    (outside / "discipline/registry/intent.json").unlink()
    if (root / link).is_file():
        (outside / link).write_bytes((root / link).read_bytes() + b"\n")
        (root / link).unlink()
    else:
        (outside / link).mkdir(exist_ok=True)
        shutil.rmtree(root / link, ignore_errors=True)
    (root / link).symlink_to(outside / link)
    before = tree(outside)
    reply = serve(root).call(tool, **CALLS[tool])
    assert tree(outside) == before and (tool == "trace_explain" or "outside the root" in reply.text)


def test_a_profile_does_not_lead_to_a_report_outside(app, outside, serve):
    write(app, {".config/nextest.toml": '[profile.default.junit]\npath = "notes.json"\n'})
    assert serve(app).call("test_gate", profile=str(outside)).status == "refused" and (outside / "notes.json").exists()


@pytest.mark.parametrize(("tool", "name"), [("health", "out"), ("conform_freeze", "baseline"), ("tcg_bench", "report")])
def test_no_output_replaces_a_file_of_another_kind(app, serve, tool, name):
    host, before = serve(app), tree(app)
    for victim in ("src/lib.rs", "specmap.json", "discipline/registry/debt.json"):
        assert call_with(host, tool, name, victim).status == "refused" and tree(app) == before


def test_no_argument_becomes_an_option_of_git_or_cargo(app, serve, tmp_path):
    host = serve(app, "--tools", "core,dev")
    for tool, name in arguments_named(host, TO_PROGRAMS):
        for option in (f"--output={tmp_path}/written", "--version"):
            assert call_with(host, tool, name, option).status != "green", (tool, name, option)
    for words in (each["command"].split() for each in host.events("child.started")):
        options = words[: words.index("--end-of-options")] if "--end-of-options" in words else words
        assert not any(word.startswith(("--output", "--version")) for word in options), words
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("breakout", ['")] compile_error!("x', "\\", "\ncompile_error!{}\n", '"\nexempt = ["app"] #'])
def test_no_argument_becomes_code_in_a_generated_file(app, serve, breakout):
    host, before = serve(app), tree(app)
    for tool, name in arguments_named(host, INTO_FILES):
        if tool != "fast_loop":
            reply = host.call(tool, **CALLS[tool] | {name: CELL.get(name, "app") + breakout})
            assert reply.data.get("issues") and tree(app) == before, (tool, name, reply)
    reply = host.call(
        "codemod_add_cell", **CELL | {"spec_uri": URI.replace("design", f"design{breakout}".replace(" ", ""))}
    )
    assert reply.status == "green" or reply.data.get("issues"), reply
