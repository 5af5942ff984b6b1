"""`rust-ai-native-tcg serve`."""

import json
import os
import subprocess
from contextlib import contextmanager

import psutil
import pytest

from support.analyzers import analyzers
from support.programs import cli, executable
from support.projects import crate, write

FILES = {
    "src/lib.rs": "pub mod a;\npub fn f() {\n    let _x = a::VALUE;\n}\n",
    "src/a.rs": "pub const VALUE: u8 = 0;\n",
}
WIDE = "pub const VALUE: u64 = 0;\n"
X = {"file": "src/lib.rs", "position": {"line": 3, "character": 9}}


class Relay:
    def __init__(self, process):
        self.process = process

    def line(self, data):
        self.process.stdin.write(data + b"\n")
        self.process.stdin.flush()
        return json.loads(self.process.stdout.readline())

    def frame(self, op, **params):
        return self.line(json.dumps({"proto": 1, "id": 7, "op": op, "params": params}).encode())

    def __call__(self, op, **params):
        frame = self.frame(op, **params)
        assert list(frame.items())[:3] == [("proto", 1), ("id", 7), ("ok", True)], frame
        return frame["result"]

    def analyzer(self):
        (found,) = analyzers(psutil.Process(self.process.pid).children(recursive=True))
        return found


@contextmanager
def started(root, env):
    command = [executable("rust-ai-native-tcg"), "serve", "--root", root]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=os.environ | env) as process:
        yield Relay(process)
    assert process.returncode == 0


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return crate(tmp_path_factory.mktemp("relay") / "app", FILES)


@pytest.fixture(scope="module")
def relay(root, bare_std):
    with started(root, bare_std) as relay:
        yield relay


def test_an_overlay_lasts_until_it_is_cleared_and_survives_a_crash(relay):
    assert relay("update", file="./src/a.rs", content=WIDE) == {"version": 1}
    assert relay("type", **X)["display"] == "let _x: u64"
    relay.analyzer().kill()
    assert relay("type", **X)["display"] == "let _x: u64"
    assert relay("complete", file="src/lib.rs", position="3:16")["entries"][0]["type_text"] == "u64"
    assert relay("scope", file="src/a.rs")["symbols"][0]["type_text"] == "u64"
    assert relay("update", file="src/a.rs", content=WIDE) == {"version": 3}
    assert relay("update", file="src/a.rs", content=None) == {"version": 0}
    assert relay("type", **X)["display"] == "let _x: u8"


def test_validate_takes_content_else_the_overlay_else_the_disk(relay):
    def codes(file="src/a.rs", **params):
        return [each["code"] for each in relay("validate", file=file, **params)["diagnostics"]]

    relay("update", file="src/a.rs", content="pub const VALUE: u8 = true;\n")
    assert codes() == ["E0308"]
    assert codes(content=WIDE) == []
    assert codes() == ["E0308"]
    relay("update", file="src/a.rs", content="")
    assert codes("src/lib.rs") == ["E0425"]
    relay("update", file="src/a.rs")
    assert codes() == []


def test_another_files_overlay_is_compiled_but_not_judged(project, bare_std):
    broken = "pub fn g() -> u8 { true }\n"
    files = {"src/lib.rs": "pub mod a;\npub mod b;\n#[cfg(any())]\nmod off;\n", "src/b.rs": "", "src/off.rs": ""}
    root = project(FILES | files | {"conform.toml": '[rust]\nroots = ["."]\ngated = ["app"]\n'})

    def files_in(key):
        return [each.get("file") for each in verdict[key]]

    with started(root, bare_std) as relay:
        relay("update", file="src/off.rs", content=broken)
        relay("update", file="src/b.rs", content="fn unused() -> u8 { Some(1).unwrap() }\n")
        verdict = relay("validate", file="src/a.rs")
        assert (verdict["status"], files_in("diagnostics"), files_in("conform_findings")) == ("green", [], [])
        assert relay("validate", file="src/b.rs")["status"] == "red"
        relay("update", file="src/b.rs", content=broken)
        verdict = relay("validate", file="src/a.rs")
        assert (verdict["status"], files_in("diagnostics")) == ("red", ["src/b.rs"])
        write(root, {"src/b.rs": f"{broken}// Saved with the same error.\n"})
        verdict = relay("validate", file="src/a.rs")
        assert (verdict["status"], files_in("preexisting")) == ("green", ["src/b.rs"])


def test_a_file_that_was_not_checked_is_not_ok(relay):
    frame = relay.frame("validate", file="src/a.rs", content="#![cfg(any())]\nfn f() -> u8 { true }", engine="analyzer")
    assert not frame["ok"] and "not checked" in frame["error"]["detail"]


def test_the_policy_is_read_on_each_call(relay, root):
    draft = {"file": "src/a.rs", "content": WIDE + "pub fn g() -> u8 { Some(1).unwrap() }\n"}
    assert relay("validate", **draft)["conform_findings"] == []
    write(root, {"conform.toml": '[rust]\nroots = ["."]\ngated = ["app"]\n'})
    assert "no-unwrap-in-domain" in [each["rule"] for each in relay("validate", **draft)["conform_findings"]]
    (root / "conform.toml").unlink()


def test_init_replaces_the_analyzer_and_the_overlays_unless_it_fails(relay, root):
    relay("update", file="src/a.rs", content=WIDE)
    old = relay.analyzer()
    manifest = (root / "Cargo.toml").read_text()
    write(root, {"Cargo.toml": "[package"})
    assert relay.frame("init")["error"]["kind"] == "workspace-unloadable"
    write(root, {"Cargo.toml": manifest})
    assert relay("type", **X)["display"] == "let _x: u64" and relay.analyzer() == old
    greeting = relay("init")
    assert greeting.pop("ra_version")
    assert greeting == {"position_encoding": "utf-8", "pull_diagnostics": True, "quiescent": True}
    assert relay("type", **X)["display"] == "let _x: u8" and relay.analyzer() != old


@pytest.mark.parametrize(
    ("line", "id_", "words"),
    [
        (b"\n \n[", None, "unparseable request: "),
        (b"\xff", None, "unparseable request: "),
        (b'{"proto":1,"id":"7","op":"init"}', None, "unparseable request: "),
        (b'{"proto":1,"id":-1,"op":"init"}', None, "unparseable request: "),
        (b'{"proto":1,"params":' + b"[" * 100_000, None, "unparseable request: "),
        (b" x" * 9 * 2**20, None, "over the limit"),
        (b'{"proto":2,"id":1,"op":"init"}', 1, "proto Some(2) != 1"),
        (b'{"id":1,"op":"init"}', 1, "proto None != 1"),
        (b'{"proto":1,"op":"x"}', None, "init, update, validate, scope, complete, type, shutdown"),
        (b'{"proto":1,"id":2,"op":"type"}', 2, "`position`: is required"),
        (b'{"proto":1,"id":2,"op":"update","params":{"file":"../x.rs"}}', 2, "outside the root"),
        (b'{"proto":1,"id":2,"op":"scope","params":{"file":"src/absent.rs"}}', 2, "no disk state"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_is_a_protocol_error_and_the_relay_goes_on(relay, line, id_, words):
    frame = relay.line(line)
    assert (frame["id"], frame["ok"], frame["error"]["kind"]) == (id_, False, "protocol")
    assert words in frame["error"]["detail"]


def test_it_goes_on_after_two_crashes(root, scripted):
    with started(root, scripted("dies in mid-frame", "dies in mid-frame")) as relay:
        assert relay.frame("type", **X)["error"]["kind"] == "oracle-crashed"
        assert relay("type", **X)["display"]


def test_shutdown_ends_it(root, scripted):
    lines = '{"proto":1,"op":"shutdown"}\n{"proto":1,"op":"init"}\n'
    run = cli(root, "tcg", "serve", stdin=lines, env=scripted())
    assert (run.returncode, run.stdout) == (0, '{"proto":1,"id":null,"ok":true,"result":{}}\n')


def test_a_failed_start_is_one_frame_and_a_bad_policy_none(project):
    root = project({"Cargo.toml": "[package"})
    run = cli(root, "tcg", "serve")
    frame = json.loads(run.stdout)
    assert (run.returncode, frame["id"], frame["error"]["kind"]) == (1, None, "workspace-unloadable")
    run = cli(write(root, {"conform.toml": "["}), "tcg", "serve")
    assert (run.returncode, run.stdout) == (1, "") and "conform.toml" in run.stderr
