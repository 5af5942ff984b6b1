"""`tcg_type`, `tcg_complete` and `tcg_scope`, with the real analyzer and std, offline and with no cargo cache."""

import json

import pytest

from support.analyzers import marked
from support.host import Host
from support.programs import cli
from support.projects import crate, write

FILES = """
    //- conform.toml
    [rust]
    roots = ["."]
    gated = ["app"]
    //- src/lib.rs
    pub mod a;
    pub mod contests;
    pub mod generated;
    #[cfg(test)]
    mod checks;
    #[cfg(any())]
    mod off;

    pub struct Email(String);

    /// Doubles.
    ///
    /// ```
    /// let example = app::double(2);
    /// ```
    pub fn double(n: u32) -> u32 {
        n * 2
    }
    //- src/a/mod.rs
    use std::collections::HashMap;
    pub mod b;
    pub struct Id(u64);
    pub struct Open(pub u64);
    pub struct Pair(u64, u64);
    pub(crate) struct Near(u64);
    pub struct Wrapper<T>(Vec<T>);
    mod inner { pub struct Nested(u8); }
    fn helper() {}
    //- src/a/b.rs
    //- src/checks.rs
    //- src/contests.rs
    //- src/off.rs
    pub fn hidden() {}
    //- src/stray.rs
    fn stray(flag: bool) {}
    //- src/generated/mod.rs
    //- src/bin/tool/main.rs
    mod part;
    fn main() {}
    //- src/bin/tool/part.rs
    //- tests/t.rs
"""
OPTION = "fn f(o: Option<u32>) { o.unw$0 }"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return crate(tmp_path_factory.mktemp("answers") / "checkout", FILES)


@pytest.fixture(scope="module")
def host(root, tmp_path_factory):
    cold = {"CARGO_HOME": str(tmp_path_factory.mktemp("cargo-home")), "CARGO_NET_OFFLINE": "true"}
    with Host(root, env=cold) as host:
        yield host


@pytest.fixture
def ask(host):
    def ask(tool, draft=None, file="src/contests.rs", **more):
        reply = host.call(tool, file=file, **(marked(draft) if draft else {}), **more)
        assert not reply.is_error and "degraded" not in reply.data, reply
        return json.loads(reply.text)

    return ask


def names(entries):
    return [entry["name"] for entry in entries]


@pytest.mark.parametrize(
    ("draft", "display"),
    [
        ("fn f() { let $0s = String::new(); }", "let s: String"),
        ("fn f() { let $0n = vec![1u8].pop().map(u32::from); }", "let n: Option<u32>"),
        ("fn f() { let $0n = std::collections::HashMap::<u8, char>::new().remove(&1); }", "let n: Option<char>"),
        ('fn f() { let s = "é😀😀😀😀"; let $0n = 1u8; }', "let n: u8"),
        ("\ufefffn f() {\r\n    let $0n = 1u8;\r\n}", "let n: u8"),
        ("#[cfg(not(miri))]\nfn f() { let $0n = 1u8; }", "let n: u8"),
        ("fn f() {}\n$0\n", ""),
    ],
)
def test_type(ask, draft, display):
    assert ask("tcg_type", draft)["display"] == display


def test_an_example_in_the_docs_stays_out_of_the_display(ask):
    answer = ask("tcg_type", "fn f() { crate::dou$0ble(1); }")
    assert list(answer)[:4] == ["status", "verdict", "display", "documentation"]
    assert answer["display"] == "app\npub fn double(n: u32) -> u32"
    assert answer["documentation"].startswith("Doubles.\n") and "let example" in answer["documentation"]


@pytest.mark.parametrize("position", ["1:14", "0:14", {"line": 1, "character": 14}, "1:999"])
def test_the_forms_of_a_position(ask, position):
    assert "struct Email" in ask("tcg_type", content="use crate::Email", position=position)["display"]


@pytest.mark.parametrize(
    ("tool", "arguments", "words"),
    [
        ("tcg_type", {"position": "999:0"}, "position 999:0 is outside `src/lib.rs`, whose last line is 19"),
        ("tcg_scope", {"position": "x"}, "`x` is not a position"),
        ("tcg_scope", {"position": {"line": -1, "character": 0}}, "is not a position"),
        ("tcg_complete", {}, "`position`: is required"),
        ("tcg_scope", {"file": "../x.rs"}, "outside the root"),
        ("tcg_scope", {"file": "/etc/x.rs"}, "outside the root"),
        ("tcg_scope", {"file": "Cargo.toml"}, "not a Rust source file"),
        ("tcg_scope", {"file": "src/absent.rs"}, "no content and no disk state"),
        ("tcg_scope", {"content": "a" * (4 * 2**20 + 1)}, "over the limit"),
        ("tcg_type", {"file": "src/off.rs", "position": "1:8"}, "a `cfg` turns it off"),
        ("tcg_scope", {"file": "src/off.rs"}, "a `cfg` turns it off"),
        ("tcg_type", marked("#[cfg(any())]\nfn f() { let $0n = 1; }"), "code is inactive"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(host, tool, arguments, words):
    reply = host.call(tool, **{"file": "src/lib.rs", **arguments})
    assert reply.is_error and reply.status == "refused" and words in reply.text


def test_a_saved_file_that_nothing_declares_is_analysed(ask):
    assert ask("tcg_type", file="src/stray.rs", position="1:10")["display"] == "flag: bool"
    assert "stray" in names(ask("tcg_scope", file="src/stray.rs")["symbols"])


def test_completions_are_narrowed_by_what_is_typed_and_have_bare_names(ask):
    entries = ask("tcg_complete", OPTION)["entries"]
    assert {"unwrap", "unwrap_or", "unwrap_or_else"} <= set(names(entries))
    assert all(name.startswith("unw") and name.isidentifier() for name in names(entries))
    assert list(entries[0])[:4] == ["name", "kind", "type_text", "unsafe"]
    assert names(ask("tcg_complete", "fn f(o: Option<u32>) { o.$0 }", prefix="clone")["entries"])[0] == "clone"
    assert "println!" in names(ask("tcg_complete", "fn f() { printl$0 }")["entries"])


def test_completions_are_ranked_before_they_are_cut(ask):
    draft = "fn g(_: char) {}\nfn f(count: u8, zebra: char) { g($0) }"
    answer = ask("tcg_complete", draft, max=0)
    assert names(answer["entries"]) == ["zebra"] and answer["verdict"].startswith("the first 1 of ")
    assert len(ask("tcg_complete", draft)["entries"]) == 50
    assert ask("tcg_complete", draft, prefix="Zeb")["entries"] == []


@pytest.mark.parametrize(
    ("file", "draft", "flagged"),
    [
        ("src/contests.rs", OPTION, True),
        ("./src/a/../contests.rs", OPTION, True),
        ("src/contests.rs", f"#[test]\n{OPTION}", False),
        ("src/checks.rs", OPTION, False),
        ("src/generated/mod.rs", OPTION, False),
        ("tests/t.rs", OPTION, False),
    ],
)
def test_unwrap_is_flagged_where_the_gate_would_flag_it(ask, file, draft, flagged):
    entries = ask("tcg_complete", draft, file)["entries"]
    assert "unwrap" in names(entries)
    assert [entry["name"] for entry in entries if entry["unsafe"]] == (["unwrap"] if flagged else [])
    assert all(("the conform gate flags it" in entry.get("reason", "")) == entry["unsafe"] for entry in entries)


def test_scope_without_a_position_has_the_files_items_and_imports_first(ask):
    answer = ask("tcg_scope", file="src/a/mod.rs")
    assert list(answer)[2:6] == ["symbols", "cell", "seam_file", "branded"]
    assert {"HashMap", "Id", "Near", "helper", "b", "inner"} <= set(names(answer["symbols"])[:12])
    assert "String" in names(answer["symbols"]) and not {"let", "rust_ai_native_scope"} & set(names(answer["symbols"]))
    brands = [("Id", "src/a/mod.rs"), ("Wrapper", "src/a/mod.rs"), ("Email", "src/lib.rs")]
    assert answer["branded"] == [{"name": name, "seam": seam, "heuristic": True} for name, seam in brands]


def test_scope_at_a_position_has_its_variables(ask):
    symbols = ask("tcg_scope", "fn f(count: u8) {\n    $0\n}")["symbols"]
    assert {"name": "count", "kind": 6, "type_text": "u8", "unsafe": False} in symbols[:2]


@pytest.mark.parametrize(
    ("file", "cell", "seam"),
    [
        ("src/lib.rs", "app", "src/lib.rs"),
        ("src/a/mod.rs", "app::a", "src/lib.rs"),
        ("src/a/b.rs", "app::a::b", "src/a/mod.rs"),
        ("src/bin/tool/part.rs", "app::bin::tool::part", "src/bin/tool/main.rs"),
    ],
)
def test_the_cell_and_the_declaring_file(ask, file, cell, seam):
    answer = ask("tcg_scope", file=file)
    assert (answer["cell"], answer["seam_file"]) == (cell, seam)


def test_a_file_that_is_not_utf_8_is_named(host, root):
    write(root, {"src/latin.rs": b"// caf\xe9\n"})
    assert "is not UTF-8" in host.call("tcg_scope", file="src/latin.rs").text


def test_the_commands_output_forms(project, bare_std):
    root = project({"src/lib.rs": "pub fn double(n: u32) -> u32 {\n    n * 2\n}\n"})

    def run(*words, stdin=None):
        return cli(root.parent, *words, "--root", "app", program="rust-ai-native-tcg", env=bare_std, stdin=stdin)

    typed = run("type", "src/lib.rs", "--position", "1:5", "--content-from", "-", stdin="fn f(é: u8) {}")
    assert typed.returncode == 0 and typed.stdout.startswith('{"display":"é: u8","documentation":"')
    assert list(json.loads(typed.stdout)) == ["display", "documentation"] and typed.stdout.count("\n") == 1
    completed = run("complete", "src/lib.rs", "--position", "2:4", "--prefix", "dou", "--max", "5")
    assert completed.stdout.startswith("[\n  {\n") and names(json.loads(completed.stdout)) == ["double"]
    assert list(json.loads(run("scope", "src/lib.rs").stdout)) == ["symbols", "cell", "seam_file", "branded"]
    malformed = run("type", "src/lib.rs", "--position", "x")
    assert (malformed.returncode, malformed.stdout) == (1, "") and malformed.stderr.startswith("Error: ")
    assert run("type", "src/lib.rs").returncode == 2
