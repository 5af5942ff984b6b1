"""Run fresh copies of real hosts through install, the floor, a draft, the hooks and a stop on red.

Each runs with an empty home and a made-up key, in a network namespace that has only loopback. That needs Linux on
x86-64, and root or user namespaces.
"""

import argparse
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil

from real_hosts import scenario
from real_hosts.hosts import HOSTS, PACKAGES, save
from real_hosts.model import ScriptedModel

# Stands on PATH before a program of ours, and keeps what the host sends it.
_RECORDER = """#!/bin/bash
exec '{program}' "$@" < <(tee '{folder}'/"$(date +%s%N)".{kind})
"""


def main():
    parser = argparse.ArgumentParser(prog="scripts/hosts", description=__doc__)
    parser.add_argument("hosts", nargs="*", metavar="HOST", help=f"Default: {', '.join(HOSTS)}.")
    parser.add_argument("--suite-secs", type=int, default=75, help="How long the slow test takes. Default: 75.")
    parser.add_argument("--record", type=Path, metavar="DIR", help="Save each host's handshake and hook events there.")
    parser.add_argument("--off-path", action="store_true", help="Install without --shared, with our programs off PATH.")
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.hosts) - HOSTS.keys():
        parser.error(f"no host {unknown.pop()}")
    if options.record and options.off_path:
        parser.error("--record needs our programs on PATH")
    folder = Path(os.environ["HOSTS_FOLDER"])
    if options.isolated:
        return run_isolated(options.hosts[0], folder, options)
    names = options.hosts or list(HOSTS)
    folder.mkdir(parents=True, exist_ok=True)
    install = ["npm", "install", "--silent", "--ignore-scripts", "--prefix", folder]
    subprocess.run([*install, *PACKAGES.values()], check=True)
    return max([isolate(name, folder, options) for name in names])


def isolate(name, folder, options):
    """The run's folder is outside this repository, whose own settings a host would otherwise find."""
    work = Path(os.environ.get("TMPDIR", "/tmp"), f"rust-ai-native-hosts-{os.getuid()}", name)
    shutil.rmtree(work, ignore_errors=True)
    for part in ("home", "tmp", "recorded"):
        (work / part).mkdir(parents=True)
    folders = [Path(shutil.which(program)).parent for program in ("rust-ai-native", "cargo", "node", "ip")]
    environment = {
        "HOME": str(work / "home"),
        "TMPDIR": str(work / "tmp"),
        "PATH": os.pathsep.join([str(work / "bin"), *map(str, folders), "/usr/bin", "/bin"]),
        "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")),
        "CARGO_HOME": str(work / "home/.cargo"),
        "HOSTS_FOLDER": str(folder),
        "PYTHONPATH": os.environ["PYTHONPATH"],
    }
    namespace = ["unshare", "--net", *([] if os.getuid() == 0 else ["--map-root-user"])]
    flags = [
        f"--suite-secs={options.suite_secs}",
        *([f"--record={options.record.resolve()}"] if options.record else []),
        *(["--off-path"] if options.off_path else []),
    ]
    command = [*namespace, sys.executable, "-m", "real_hosts", "--isolated", *flags, name]
    return subprocess.run(command, cwd=work, env=environment).returncode


def run_isolated(name, folder, options):
    assert [interface for _, interface in socket.if_nameindex()] == ["lo"]
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    work = Path.cwd()
    program = Path(shutil.which("rust-ai-native"))
    if options.off_path:
        others = [each for each in os.get_exec_path() if Path(each) != program.parent]
        os.environ["PATH"] = os.pathsep.join(others)
        project = make_project(work, program, [name, "--hook"])
    else:
        project = make_project(work, program, [name, "--hook", "--shared"])
        add_recorders(work)
    model, passed = ScriptedModel(work), []
    host = HOSTS[name](folder / "node_modules", work / "home", project, model)
    model.play(scenario.play(host, options.suite_secs, passed))
    with open(work / "host.log", "w") as log:
        host.run(os.environ | {"PWD": str(project)}, log)
    turns = model.turns
    print(f"{PACKAGES[name]}: " + ", ".join(f"{step} {size:,}" if size else step for step, size in passed))
    assert model.failure is None, f"{model.failure}\nSee {work}"
    assert passed and passed[-1][0] == "last stop", f"the host stopped early; see {work}"
    assert "not done" not in (work / f"turn-{turns:02}.json").read_text().rpartition("2 * number")[2]
    listed = subprocess.run([program, "runs", "--json"], cwd=project, capture_output=True, check=True)
    last = json.loads(listed.stdout)["runs"][0]
    assert (last["status"], last["arguments"].get("no_loosening")) == ("green", True), "the last stop ran no floor"
    assert not (left := left_running()), f"still running: {left}"
    if options.record:
        save(options.record / f"{name}.json", recording(work, project))
    return 0


def make_project(work, program, install_arguments):
    project = work / "app"
    save(project / "Cargo.toml", '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n')
    save(project / "src/lib.rs", scenario.GOOD)
    save(project / ".gitignore", "/target\n")
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (
        ["git", "init", "--quiet"],
        [program, "init", "--adopt"],
        [program, "install", *install_arguments],
        ["git", "add", "--all"],
        ["git", *identity, "commit", "--message=Start"],
    ):
        subprocess.run(command, cwd=project, capture_output=True, check=True)
    return project


def add_recorders(work):
    for program, kind in (("rust-ai-native", "event"), ("rust-ai-native-mcp", "wire")):
        script = _RECORDER.format(program=shutil.which(program), folder=work / "recorded", kind=kind)
        save(work / "bin" / program, script)
        (work / "bin" / program).chmod(0o755)


def left_running():
    """The other processes in our network namespace, once they have had ten seconds to end."""
    for _ in range(20):
        found = []
        for process in psutil.process_iter(["cmdline"]):
            try:
                is_neighbour = os.path.samefile(f"/proc/{process.pid}/ns/net", "/proc/self/ns/net")
            except OSError:
                continue
            if is_neighbour and process.pid != os.getpid() and process.info["cmdline"]:
                found.append(process.info["cmdline"])
        if not found:
            break
        time.sleep(0.5)
    return found


def recording(work, project):
    """The messages before the first call, and the hook events, with placeholders for this machine's folders."""
    wire = max((work / "recorded").glob("*.wire"), key=lambda file: file.stat().st_size)
    messages = [json.loads(line) for line in wire.read_text().splitlines()]
    first_call = next(index for index, message in enumerate(messages) if message.get("method") == "tools/call")
    texts = (file.read_text() for file in sorted((work / "recorded").glob("*.event")))
    recorded = {"handshake": messages[: first_call + 1], "events": [json.loads(text) for text in texts if text]}
    for event in recorded["events"]:
        event.pop("transcript_path", None)
    return json.dumps(recorded, indent=1).replace(str(project), "PROJECT").replace(str(work), "WORK") + "\n"


if __name__ == "__main__":
    sys.exit(main())
