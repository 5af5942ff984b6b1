"""The grammar's gaps, files as users save them, and the cache."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rust_ai_native.adapters.conform import gate
from rust_ai_native.adapters.project import changes
from rust_ai_native.adapters.source import store
from rust_ai_native.adapters.source.index import parse
from support.examples import examples
from support.programs import cli, executable
from support.projects import crate, write

pytestmark = pytest.mark.quick

UNWRAP = "fn f() { x.unwrap(); }\n"
GAP = "fn gap() { let _ = try bikeshed Option<u8> { 1 }; %s }"


@pytest.mark.parametrize(
    "code",
    [
        'unsafe extern "C" { safe fn a(); pub safe static B: u8; unsafe static C: u8; }',
        'fn g() { str!["a"]; u32!(1); }',
        "fn g() { m!(a ~ b); m!($); }",
        "macro_rules! m { ($($a:tt)*) => { $ ~ } }",
        "fn g() { let S { #[cfg(a)] a, .. } = s; }",
        "fn g() { let _ = (1, #[cfg(a)] 2); }",
        "fn g() { let _ = |#[cfg(a)] a: u8| 1; }",
        "fn g() { f::<-1>(); f::<>(); }",
        "fn g() { let _: fn(&_) = h; }",
        "struct S where u8: Copy;",
        "struct S<>; trait B: {}",
        "fn g<T:>() {}",
        "fn g<T: Copy +>() {}",
        "fn g() where (): Copy {}",
        "type A = Box<dyn 'static + Send>;",
        "fn g() { S { a, .. } = s; }",
        "const trait T {} impl<A> const T for A where A: [const] U {}",
        "#[a] macro m($a:expr) { $a.unwrap() }",
    ],
)
def test_known_gaps_of_the_grammar_are_repaired(app, code):
    assert not parse(code.encode()).root_node.has_error
    reply = app.write({"src/a.rs": f"{code}\npub trait After {{}}\n{UNWRAP}"}).check()
    assert [(each["rule"], each["line"]) for each in reply.data["new"]] == [
        ("no-unwrap-in-domain", 3),
        ("seam-has-doctest", 2),
    ]
    assert reply.data["warnings"] == reply.data["unchecked"] == []


def test_an_unknown_gap_is_neither_red_nor_unseen(app):
    app.write({"rustfmt.toml": "not toml", "src/a.rs": f"fn g() {{}}\n{GAP % ''}\n"})
    reply = app.check()
    assert reply.status == "green" and "src/a.rs is valid Rust" in reply.text and "line(s) 2" in reply.text
    app.write({"src/a.rs": f"{GAP % 'x.unwrap();'}\n#[cfg(test)]\n{GAP % 'x.unwrap();'}\n{UNWRAP}"})
    assert app.new() == [f"no-unwrap-in-domain|src/a.rs|unwrap#{number}" for number in (0, 1)]
    app.freeze()
    app.write({"src/a.rs": GAP % ""})
    assert app.check().data["stale"] == app.freeze().data["removed"] == []


@pytest.mark.parametrize("code", ["let x = 1;", "mod m { f(); }", "word", "[1, 2", "fn ()", "struct {}"])
def test_a_statement_among_items_is_a_syntax_error(app, code):
    assert "src/a.rs:1 has a syntax error" in app.write({"src/a.rs": code}).check().data["verdict"]


def test_an_expression_for_include_is_searched_as_text(app):
    reply = app.write({"src/a.rs": "// A table.\n&[1, x.unwrap()]\n"}).check()
    assert reply.data["unchecked"] == [] and [each["line"] for each in reply.data["new"]] == [2]


def test_a_doubtful_file_is_judged_by_its_crates_edition(app):
    app.write({"src/a.rs": "fn f() { let async = 1; g(async, 2); }"})
    assert "src/a.rs:1 has a syntax error" in app.check().text
    inherited = '[package]\nname = "app"\nedition.workspace = true\n[workspace.package]\nedition = "2015"'
    assert app.write({"Cargo.toml": inherited}).check().status == "green"


def test_without_rustfmt_a_doubtful_file_is_refused(app, tmp_path):
    fake = tmp_path / "bin/rustfmt"
    fake.parent.mkdir()
    fake.write_text("#!/bin/sh\necho \"error: 'rustfmt' is not installed for the toolchain\" >&2\nexit 1\n")
    fake.chmod(0o755)
    done = cli(app.write({"src/a.rs": GAP % ""}).root, "conform", "check", env={"PATH": str(fake.parent)})
    assert done.returncode == 1 and "src/a.rs" in done.stderr and "rustup component add rustfmt" in done.stderr


def test_a_file_as_users_save_it_gives_the_clean_result(app):
    clean = f'#!/bin/run\n/// ```\n/// f();\n/// ```\npub trait T {{}}\nenum E {{ #[error("é\n")] A }}\n{UNWRAP}'
    expected = app.write({"src/a.rs": clean}).check().data["new"]
    assert len(expected) == 3
    for saved in ("\ufeff" + clean, clean.replace("\n", "\r\n"), clean.rstrip()):
        assert app.write({"src/a.rs": saved}).check().data["new"] == expected


def test_extreme_files_get_a_verdict(app):
    deep = "mod m {" * 300 + UNWRAP + "}" * 300
    chained = "fn g() { x" + ".unwrap()" * 3000 + "; }"
    assert len(app.write({"src/a.rs": deep, "src/b.rs": chained}).new()) == 3001
    assert "src/b.rs:" in app.write({"src/b.rs": "fn g() {" + "m!( #[a \n" * 300}).check().data["unchecked"][0]
    os.truncate(app.root / "src/b.rs", store.FILE_BYTES + 1)
    assert "src/b.rs cannot be read: it is over the limit of 16 MiB" in app.check().text
    deeper = app.write({"src/a.rs": "mod m {" * 1500 + "}" * 1500}).check()
    assert deeper.status == "red" and "src/a.rs cannot be read: it is nested too deeply" in deeper.text


def test_a_damaged_or_unwritable_cache_is_only_a_miss(app, tmp_path):
    def verdict(cache):
        done = cli(app.root, "conform", "check", env={"RUST_AI_NATIVE_CACHE": str(cache)})
        return done.returncode, done.stderr

    app.write({"src/a.rs": UNWRAP})
    expected = verdict(tmp_path / "cache")
    (stored,) = (tmp_path / "cache").rglob("facts/*")
    whole = stored.read_bytes()
    for damaged in (whole[:40], whole.replace(b"unwrap", b"expect")):
        stored.write_bytes(damaged)
        assert verdict(tmp_path / "cache") == expected
    assert expected[0] == 1 and verdict(stored / "not-a-folder") == expected


def test_a_warm_command_loads_neither_the_parser_nor_trio(app):
    def imports():
        argv, env = [executable(), "conform", "check"], os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
        return subprocess.run(argv, cwd=app.root, env=env, capture_output=True, text=True).stderr.split()

    app.write({"src/a.rs": UNWRAP})
    assert "tree_sitter" in imports()
    assert {"tree_sitter", "trio", "structlog"}.isdisjoint(imports())


# All of one size, so that a rewrite which restores the mtime shows only in the ctime.
_BODIES = [
    body.ljust(70)
    for body in (
        UNWRAP,
        "fn f() { x.expect(); }",
        "pub trait T {}",
        "#[cfg(test)] mod a;",
        "mod a; #[cfg(test)] mod b;",
        '#[cell(seam = "S", variant = "a")] struct AS; use crate::b::X;',
        "use app::AS; unsafe fn f() {}",
        "",
    )
]
_PATHS = st.sampled_from(["src/lib.rs", "src/a.rs", "src/b.rs", "src/a/mod.rs", "tests/it.rs"])
_STEPS = st.lists(
    st.tuples(
        st.sampled_from(["write", "sneak", "sneak", "rename", "delete"]), _PATHS, _PATHS, st.sampled_from(_BODIES)
    ),
    min_size=4,
    max_size=10,
)


def _apply(root, action, path, other, body):
    file = root / path
    if action in ("write", "sneak"):
        before = file.stat() if file.exists() else None
        file.write_text(body)
        if before and action == "sneak":
            os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    elif action == "rename" and file.exists():
        file.rename(root / other)
    else:
        file.unlink(missing_ok=True)


@pytest.mark.parametrize("trust_stamps", [False, True])
@settings(max_examples=examples(30), suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(steps=_STEPS)
def test_a_warm_answer_equals_a_cold_one(app, new_call, tmp_path_factory, monkeypatch, trust_stamps, steps):
    """Young files are hashed and old ones are judged by their stamps, so both ways are run."""
    monkeypatch.setattr(changes, "SETTLING_NS", 0 if trust_stamps else changes.SETTLING_NS)
    base = tmp_path_factory.mktemp("edits")
    files = {"conform.toml": app.read("conform.toml"), "src/a/keep.rs": "", "tests/keep.rs": "", "src/a.rs": _BODIES[0]}
    root = crate(base / "app", files)
    server = new_call(root)
    for number, step in enumerate(steps):
        if trust_stamps:
            _await_a_new_tick(base)
        _apply(root, *step)
        if trust_stamps:
            _await_a_new_tick(base)
        cold = gate.check(new_call(Path(shutil.copytree(root, base / f"{number}/app"))))
        from_disk = gate.check(new_call(root))
        assert gate.check(server) == from_disk == cold


def _await_a_new_tick(folder):
    """Stands in for the settling time: file times move in ticks of a few milliseconds."""
    clock = folder / "clock"
    clock.touch()
    start = clock.stat().st_ctime_ns
    while clock.stat().st_ctime_ns == start:
        clock.touch()


def test_the_cache_seal_covers_subpackages(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(write(tmp_path, {"scanner/__init__.py": "", "scanner/inner/lexer.py": ""}))
    before = store._identity.__wrapped__(("scanner",))
    write(tmp_path, {"scanner/__pycache__/a.pyc": ""})
    assert store._identity.__wrapped__(("scanner",)) == before
    write(tmp_path, {"scanner/inner/lexer.py": "changed = True"})
    assert store._identity.__wrapped__(("scanner",)) != before
