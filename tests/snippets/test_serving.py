import json
import os
import subprocess

import pytest

from support.programs import cli

NAMES = ["snippet_check", "snippet_reference", "snippet_run"]


def test_it_has_the_three_tools_and_none_takes_a_path(server):
    tools = server.tools()
    assert sorted(tools) == NAMES
    fields = {name for tool in tools.values() for name in tool["inputSchema"]["properties"]}
    assert fields == {"topic", "source", "edition", "clippy", "stdin", "tests", "language"}


@pytest.fixture
def no_toolchain(tmp_path):
    """A `rustc` that notes its call, and fails as rustup's does without a toolchain."""
    rustc = tmp_path / "rustc"
    rustc.write_text(f'#!/bin/sh\necho "$PWD $RUSTUP_AUTO_INSTALL" >{tmp_path}/asked\necho no default >&2\nexit 1\n')
    rustc.chmod(0o755)
    return {"PATH": f"{tmp_path}:{os.environ['PATH']}"}


@pytest.mark.quick
@pytest.mark.parametrize("extra", [["--json"], ["."], ["--path", "."], ["--help"]])
def test_any_argument_exits_1_before_anything_starts(tmp_path, no_toolchain, extra):
    done = cli(tmp_path, "snippets", "serve", *extra, env=no_toolchain)
    assert (done.returncode, done.stdout) == (1, "") and "takes no operand and no option" in done.stderr
    assert not (tmp_path / "asked").exists()


@pytest.mark.quick
def test_a_missing_toolchain_exits_1(tmp_path, no_toolchain):
    done = cli(tmp_path, "snippets", "serve", env=no_toolchain)
    assert (done.returncode, done.stdout) == (1, "") and "rustup default stable" in done.stderr
    assert (tmp_path / "asked").read_text() == "/ 0\n"


def test_missing_components_are_named(start, tmp_path):
    """A sysroot that has rustc and nothing else."""
    real = subprocess.run(["rustc", "--print", "sysroot"], capture_output=True, text=True).stdout.strip()
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/rustc").symlink_to(f"{real}/bin/rustc")
    (tmp_path / "rustc").write_text(f"#!/bin/sh\necho {tmp_path}\n")
    (tmp_path / "rustc").chmod(0o755)
    host = start(env={"PATH": f"{tmp_path}:{os.environ['PATH']}"})
    assert host.call("snippet_reference", topic="unused_mut").status == "green"
    assert "component add rust-src" in host.call("snippet_reference", topic="Vec").text
    assert "component add clippy" in host.call("snippet_reference", topic="clippy::eq_op").text
    assert "component add clippy" in host.call("snippet_check", source="fn f() {}", clippy=True).text


def test_at_the_end_of_input_it_finishes_and_exits_0(start):
    host = start()
    calls = [host.begin("snippet_run", source=source) for source in ("fn main() { panic!() }", "")]
    assert host.close() == 0
    assert [host.finish(call).status for call in calls] == ["red", "refused"]


def test_the_project_and_the_environment_choose_nothing(start, tmp_path):
    (tmp_path / "rust-toolchain.toml").write_text(f'[toolchain]\npath = "{tmp_path}/none"\n')
    (tmp_path / "Cargo.toml").write_text("not a manifest")
    env = {"RUSTC": "false", "RUSTC_WRAPPER": "false", "RUSTFLAGS": "--nonsense", "RUSTC_BOOTSTRAP": "1"}
    host = start(cwd=tmp_path, env=env)
    assert host.call("snippet_run", source="fn main() {}").status == "green"
    assert "E0554" in host.call("snippet_check", source="#![feature(never_type)]").text


@pytest.mark.parametrize("mounted", [False, True])
def test_source_is_neither_logged_nor_kept(start, serve, project, tmp_path, mounted):
    cache = tmp_path / "cache"
    env = {"RUST_AI_NATIVE_CACHE": str(cache)}
    host = serve(project(), "--tools", "core,snippets", env=env) if mounted else start(env=env)
    # Output past the report's budget is what would make another tool store a log.
    reply = host.call("snippet_run", source='fn main() { for _ in 0..4000 { println!("private_word"); } }')
    assert reply.status == "green" and "private_word" in reply.text and "log" not in reply.data
    assert "private_word" in host.call("snippet_check", source="fn f() { private_word }").text
    assert host.close() == 0
    assert host.events("child.started") and "private_word" not in host.stderr()
    assert not [path for path in cache.rglob("*") if path.is_file() and b"private_word" in path.read_bytes()]
    assert not list(cache.rglob("runs/*"))


def test_the_commands(tmp_path):
    echo = 'fn main() {\r\n    print!("got {}", std::io::read_to_string(std::io::stdin()).unwrap());\r\n}'
    (tmp_path / "my écho.rs").write_bytes(f"\ufeff{echo}".encode())
    (tmp_path / "input.txt").write_text("words")
    ran = cli(tmp_path, "snippets", "run", "my écho.rs", "--stdin", "input.txt")
    assert ran.returncode == 0 and "got words" in ran.stdout

    checked = cli(tmp_path, "snippets", "check", "-", "--json", "--edition", "2021", stdin='const N: u8 = "";')
    assert checked.returncode == 1 and json.loads(checked.stdout)["diagnostics"][0]["code"] == "E0308"

    explained = cli(tmp_path, "snippets", "reference", "E0308")
    assert explained.returncode == 0 and "Expected type" in explained.stdout
