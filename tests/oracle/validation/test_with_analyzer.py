"""The analyzer alone, and measured by `tcg_bench`. These tests share one analyzer."""

import json

import pytest

from support.host import Host
from support.programs import cli, eventually
from support.projects import crate, manifest, write

GOOD, BAD = "pub fn f() -> u32 { 1 }\n", 'pub fn f() -> u32 { "a" }\n'
MOVED = "pub fn f(s: String) { drop(s); drop(s) }\n"
FILES = {
    "Cargo.toml": manifest(extra='[workspace]\n[dependencies]\ndep = { path = "dep" }\n'),
    "conform.toml": '[rust]\nroots = ["."]\ngated = ["app"]\n',
    "src/lib.rs": "mod a;\nmod b;\n",
    "src/a.rs": "pub fn g() {}\n",
    "src/b.rs": "",
    "dep/Cargo.toml": manifest("dep"),
    "dep/src/lib.rs": GOOD,
}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return crate(tmp_path_factory.mktemp("analyzed") / "app", FILES)


@pytest.fixture(scope="module")
def host(root):
    with Host(root, env={"RUST_AI_NATIVE_RUSTC_WAIT_SECS": "20"}) as host:
        for engine in ("analyzer", "rustc"):
            ask = {"file": "src/a.rs", "engine": engine}
            assert eventually(lambda ask=ask: host.call("tcg_validate", **ask).status == "green")
        yield host


def corpus(root, name, cases):
    for index, (file, content, expect) in enumerate(cases):
        case = {"name": f"case-{index}", "file": file, "content_from": content and f"{index}.txt", "expect": expect}
        write(root / name, {f"cases/{index}.json": json.dumps(case), f"{index}.txt": content or ""})
    return {"corpus": name, "report": f"{name}/out/report.json"}


def test_the_analyzer_alone_names_itself(check, host, root):
    red, missed = (check(root, "src/a.rs", text, engine="analyzer", host=host) for text in (BAD, MOVED))
    assert (red.codes, red.data["engine"], red.data["degraded"]) == (["E0308"], "analyzer", False)
    assert (missed.status, "rust-analyzer alone" in missed.data["verdict"]) == ("green", True)
    assert check(root, "src/new.rs", BAD, engine="analyzer", host=host).codes == ["E0308"]
    assert check(root, "loose/x.rs", BAD, engine="analyzer", host=host).status == "refused"


def test_a_file_behind_a_broken_crate_is_refused_and_the_analyzer_can_be_asked(check, host, root):
    write(root, {"dep/src/lib.rs": BAD})
    try:
        for text in (BAD, GOOD):
            reply = check(root, "src/a.rs", text, host=host)
            assert (reply.status, reply.data["engine"], reply.data["degraded"]) == ("refused", "rustc", True)
            assert "dep/src/lib.rs:1" in reply.data["not_checked"][0]
        assert check(root, "src/a.rs", BAD, engine="analyzer", host=host).codes == ["E0308"]
    finally:
        write(root, {"dep/src/lib.rs": GOOD})


AGREED = [
    ("src/a.rs", None, {}),
    ("src/a.rs", "pub fn g(_: u8) {}\nfn f() { g() }\n", {"cargo_codes": ["E0061"]}),
    # The saved `g` takes nothing, so this fails if the last case's draft lingers.
    ("src/b.rs", "fn f() { crate::a::g() }\n", {}),
    ("src/new.rs", BAD, {"cargo_codes": ["E0308"]}),
    ("src/a.rs", "fn f() -> u8 { Some(1).unwrap() }\n", {"conform_rules": ["no-unwrap-in-domain"]}),
    ("src/a.rs", MOVED, {"cargo_codes": ["E0382"], "known_gap": True}),
    ("src/a.rs", "fn (", {"compiles": False}),
]


def test_bench_measures_the_analyzer_against_cargo(host, root):
    reply = host.call("tcg_bench", **corpus(root, "agreed", AGREED))
    assert (reply.status, "bench: agreement 7/7 — cold " in reply.text) == ("green", True), reply
    text = (root / "agreed/out/report.json").read_text()
    report = json.loads(text)
    assert text.endswith("}") and list(report)[:4] == [
        "cold_init_ms",
        "validate_p50_ms",
        "validate_p95_ms",
        "agreement",
    ]
    arity, gap = report["cases"][1], report["cases"][5]
    assert (arity["oracle_codes"], arity["mapped_codes"], len(arity["warm_ms"])) == (["E0107"], ["E0061"], 3)
    assert gap["detail"] == "documented gap holds: oracle silent, cargo speaks"


def test_bench_fails_a_case_that_disagrees(host, root):
    cases = [
        ("src/a.rs", "fn f<'a>(s: &'a str) -> &'static str { s }\n", {}),
        ("src/a.rs", MOVED, {"cargo_codes": ["E0382"]}),
        ("src/a.rs", BAD, {"cargo_codes": ["E0308"], "known_gap": True}),
        ("src/a.rs", GOOD, {"conform_rules": ["unsafe-gate"]}),
        ("loose/x.rs", BAD, {}),
    ]
    reply = host.call("tcg_bench", **corpus(root, "disagreed", cases))
    assert (reply.status, reply.data["agreement"]) == ("red", "0/5")
    signs = ["cargo fails with no code", "oracle []", "GAP MOVED", "unsafe-gate", "not checked"]
    assert all(sign in case["detail"] for sign, case in zip(signs, reply.data["cases"], strict=True)), reply


def test_bench_replaces_its_own_report_and_no_other_file(server, project):
    root = project({"src/lib.rs": GOOD})
    arguments = corpus(root, "c", [("src/lib.rs", None, {})]) | {"root": str(root), "engine": "rustc"}
    assert [server.call("tcg_bench", **arguments).status for _ in range(2)] == ["green", "green"]
    assert "not a bench report" in server.call("tcg_bench", **arguments | {"report": "src/lib.rs"}).text
    assert (root / "src/lib.rs").read_text() == GOOD


def test_under_rustc_a_closed_gap_passes_and_no_code_is_mapped(project, tmp_path):
    root = project({"src/lib.rs": "mod a;\n", "src/a.rs": ""})
    generics = ("src/a.rs", "fn f(_: Option<u8, u8>) {}\n", {"cargo_codes": ["E0107"]})
    corpus(tmp_path, "here", [AGREED[5], generics])
    flags = ("--corpus", "here", "--report", "r.json", "--engine", "rustc", "--root", root)
    done = cli(tmp_path, "bench", *flags, program="rust-ai-native-tcg")
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    assert "bench: case-0 — PASS (documented gap closed by rustc)" in done.stderr
    assert json.loads((tmp_path / "r.json").read_text())["agreement"] == "2/2"


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({}, "holds no cases"),
        ({"c/cases/a.json": "{"}, "not valid JSON"),
        ({"c/cases/a.json": '{"name": "a", "file": "../x.rs"}'}, "outside the root"),
        ({"c/cases/a.json": '{"name": "a", "file": "a.rs", "content_from": "../../x"}'}, "outside the root"),
        ({"c/cases/a.json": '{"name": "a", "file": "a.rs", "content_from": "absent"}'}, "cannot read"),
    ],
)
def test_a_bad_corpus_is_refused_and_no_report_is_written(server, project, files, said):
    root = project(files)
    reply = server.call("tcg_bench", root=str(root), corpus="c", report="r.json")
    assert (reply.status, said in reply.text, (root / "r.json").exists()) == ("refused", True, False)
