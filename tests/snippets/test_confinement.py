"""Each canary, and the listener, is this test's own."""

import os
import shutil
import socket
import subprocess
from types import SimpleNamespace

import pytest

from rust_ai_native.adapters.project import toolchain
from rust_ai_native.adapters.snippets import sandbox
from rust_ai_native.supervisor.errors import Refusal
from support.host import Host
from support.programs import executable

SECRET = "canary_7f3a9c"
VARIABLE = "SNIPPET_TEST_CANARY"

WAYS = {
    "include_str": 'fn main() { print!("{}", include_str!("FILE")); }',
    "include": 'include!("FILE"); fn main() { print!("{WORD}"); }',
    "path": '#[path = "FILE"] mod m; fn main() { print!("{}", m::WORD); }',
    "renamed_macro": 'use std::include_str as get; fn main() { print!("{}", get!(concat!("FILE", ""))); }',
    "incbin": r"""
        std::arch::global_asm!(".section .rodata", ".globl GOT", "GOT: .incbin \"FILE\"", ".byte 0", ".text");
        unsafe extern "C" { static GOT: std::ffi::c_char; }
        fn main() { print!("{:?}", unsafe { std::ffi::CStr::from_ptr(&raw const GOT) }); }
    """,
    "option_env": 'fn main() { print!("{:?}", option_env!("VARIABLE")); }',
    "fs_read": 'fn main() { print!("{:?}", std::fs::read("FILE").map(String::from_utf8)); }',
    "env_var": 'fn main() { print!("{:?}", std::env::var("VARIABLE")); }',
}


@pytest.fixture(scope="module")
def canary(tmp_path_factory):
    """A server with a secret in its environment, and in a file of its working folder."""
    folder = tmp_path_factory.mktemp("home")
    file = folder / "canary.rs"
    file.write_text(f'pub const WORD: &str = "{SECRET}";')
    with Host(command=[executable(), "snippets", "serve"], cwd=folder, env={VARIABLE: SECRET}) as host:
        yield SimpleNamespace(
            host=host, file=file, aim=lambda source: source.replace("FILE", str(file)).replace("VARIABLE", VARIABLE)
        )


@pytest.mark.parametrize("way", WAYS)
def test_the_canary_is_out_of_reach(canary, way, tmp_path):
    source = canary.aim(WAYS[way])
    # Unconfined, the same source gets the secret: so it is the sandbox that stops it.
    env = {**os.environ, VARIABLE: SECRET}
    subprocess.run(["rustc", "--edition=2024", "-", "-o", "open"], input=source.encode(), cwd=tmp_path, env=env)
    assert SECRET in subprocess.run([tmp_path / "open"], env=env, capture_output=True, text=True).stdout

    reply = canary.host.call("snippet_run", source=source)
    assert reply.status in ("green", "red") and SECRET not in f"{reply.text}{reply.data}"


@pytest.mark.parametrize("clippy", [False, True])
def test_a_mere_check_is_confined(canary, clippy):
    source = canary.aim('compile_error!(include_str!("FILE")); compile_error!(env!("VARIABLE"));')
    reply = canary.host.call("snippet_check", source=source, clippy=clippy)
    assert "couldn't read" in reply.text and "not defined" in reply.text and SECRET not in f"{reply.text}{reply.data}"


def test_no_process_inside_holds_the_environment(canary):
    source = """fn main() {
        for pid in 1..40 {
            print!("{}", std::fs::read_to_string(format!("/proc/{pid}/environ")).unwrap_or_default());
        }
    }"""
    said = canary.host.call("snippet_run", source=source).data["stdout"]
    assert "PATH=" in said and SECRET not in said


def test_only_its_own_folder_can_be_written(canary):
    source = r"""fn main() {
        println!("{} {}", std::fs::write("FILE", "changed").is_ok(), std::fs::write("/tmp/mine", "").is_ok());
        for mount in std::fs::read_to_string("/proc/self/mounts").unwrap().lines() {
            let fields: Vec<_> = mount.split(' ').collect();
            if fields[3].starts_with("rw") { println!("{} {}", fields[1], fields[2]); }
        }
    }"""
    before = canary.file.read_text()
    wrote, *writable = canary.host.call("snippet_run", source=canary.aim(source)).data["stdout"].splitlines()
    assert wrote == "false true"
    assert canary.file.read_text() == before and os.listdir(canary.file.parent) == [canary.file.name]
    # Root owns the host's devices, so it must be given none.
    devices = [each for each in writable if each == "/dev tmpfs" or (os.geteuid() and each.startswith("/dev/"))]
    assert [each for each in writable if each not in devices] == ["/tmp tmpfs"]


def test_nothing_lasts_from_one_call_to_the_next(canary):
    source = 'fn main() { print!("{}", std::fs::File::create_new("kept").is_ok()); }'
    assert [canary.host.call("snippet_run", source=source).data["stdout"] for _ in range(2)] == ["true", "true"]


def test_a_listener_on_loopback_gets_no_connection(canary):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = listener.getsockname()
        source = f'fn main() {{ print!("{{}}", std::net::TcpStream::connect("127.0.0.1:{address[1]}").is_ok()); }}'
        assert canary.host.call("snippet_run", source=source).data["stdout"] == "false"
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("echo 'bwrap: No permissions to create a new namespace' >&2; exit 1", "No permissions"),
        ("exit 0", "bubblewrap exited with code 0"),
    ],
)
def test_a_broken_bubblewrap_is_refused_until_it_is_fixed(start, tmp_path, script, cause):
    fake = tmp_path / "bwrap"
    fake.write_text(f"#!/bin/sh\n{script}\n")
    fake.chmod(0o755)
    host = start(env={"PATH": f"{tmp_path}:{os.environ['PATH']}"})
    for tool in ("snippet_check", "snippet_run"):
        reply = host.call(tool, source="fn main() {}")
        assert reply.status == "refused" and cause in reply.text and "apt install bubblewrap" in reply.text
    assert host.call("snippet_reference", topic="E0382").status == "green"
    fake.unlink()
    assert host.call("snippet_check", source="fn main() {}").status == "green"


def test_a_bubblewrap_that_leaks_is_caught_by_the_canary(start, tmp_path):
    """This one drops `--clearenv`."""
    fake = tmp_path / "bwrap"
    keep = 'for word; do shift; [ "$word" = --clearenv ] || set -- "$@" "$word"; done'
    fake.write_text(f'#!/bin/sh\n{keep}\nexec {shutil.which("bwrap")} "$@"\n')
    fake.chmod(0o755)
    reply = start(env={"PATH": f"{tmp_path}:{os.environ['PATH']}"}).call("snippet_run", source="fn main() {}")
    assert reply.status == "refused" and "read a canary" in reply.text


@pytest.mark.quick
async def test_a_missing_bubblewrap_is_refused(monkeypatch, tmp_path):
    monkeypatch.setattr(toolchain, "search_path", lambda: str(tmp_path))
    with pytest.raises(Refusal, match="`bwrap` is not installed; install bubblewrap"):
        await sandbox.Sandbox(compiler=None).working_bwrap()
