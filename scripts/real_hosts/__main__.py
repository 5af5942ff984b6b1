"""Run fresh copies of real hosts through install and some scenarios, with a scripted model.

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

import msgspec
import psutil

from real_hosts import scenarios
from real_hosts.hosts import HOSTS, PACKAGES, save
from real_hosts.model import ScriptedModel
from real_hosts.scenarios import SCENARIOS
from rust_ai_native.adapters.hosts.hooks.events import HookEvent

# Stands on PATH before a program of ours, and keeps what the host sends it.
_RECORDER = """#!/bin/bash
exec '{program}' "$@" < <(tee '{folder}'/"$(date +%s%N)".{kind})
"""


def main():
    parser = argparse.ArgumentParser(prog="scripts/hosts", description=__doc__)
    parser.add_argument("hosts", nargs="*", metavar="HOST", help=f"Default: {', '.join(HOSTS)}.")
    parser.add_argument("--only", action="append", choices=SCENARIOS, help="A scenario to run. Default: all.")
    parser.add_argument("--suite-secs", type=int, default=75, help="How long the slow test takes. Default: 75.")
    parser.add_argument("--record", type=Path, metavar="DIR", help="Save each host's handshake and hook events there.")
    parser.add_argument("--off-path", action="store_true", help="Install without --shared, with our programs off PATH.")
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.hosts) - HOSTS.keys():
        parser.error(f"no host {unknown.pop()}")
    if options.record and options.off_path:
        parser.error("--record needs our programs on PATH")
    folder = Path(os.environ["HOSTS_FOLDER"]).resolve()  # Through a symlink, npm installs all again each time.
    if options.isolated:
        return run_isolated(options.hosts[0], options.only[0], folder, options)
    names = options.hosts or list(HOSTS)
    folder.mkdir(parents=True, exist_ok=True)
    install = ["npm", "install", "--silent", "--ignore-scripts", "--prefix", folder]
    subprocess.run([*install, *PACKAGES.values()], check=True)
    wanted = [(name, scenario) for name in names for scenario in options.only or SCENARIOS]
    possible = [(name, each) for name, each in wanted if HOSTS[name].subagent or not SCENARIOS[each].has_a_subagent]
    return max([isolate(name, scenario, folder, options) for name, scenario in possible], default=0)


def isolate(name, scenario, folder, options):
    """The run's folder is outside this repository, whose own settings a host would otherwise find."""
    work = Path(os.environ.get("TMPDIR", "/tmp"), f"rust-ai-native-hosts-{os.getuid()}", f"{name}-{scenario}")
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
        scenarios.VARIABLE: str(work),
        "HOSTS_FOLDER": str(folder),
        "PYTHONPATH": os.environ["PYTHONPATH"],
    }
    namespace = ["unshare", "--net", *([] if os.getuid() == 0 else ["--map-root-user"])]
    flags = [
        f"--only={scenario}",
        f"--suite-secs={options.suite_secs}",
        *([f"--record={options.record.resolve()}"] if options.record else []),
        *(["--off-path"] if options.off_path else []),
    ]
    command = [*namespace, sys.executable, "-m", "real_hosts", "--isolated", *flags, name]
    return subprocess.run(command, cwd=work, env=environment).returncode


def run_isolated(name, scenario_name, folder, options):
    assert [interface for _, interface in socket.if_nameindex()] == ["lo"]
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    work = Path.cwd()
    program = Path(shutil.which("rust-ai-native"))
    model = ScriptedModel(work)
    host = HOSTS[name](folder / "node_modules", work / "home", work / "app", model)
    scenario = SCENARIOS[scenario_name](host, options.suite_secs)
    is_off_path = options.off_path or not scenario.has_our_programs
    if is_off_path:
        os.environ["PATH"] = os.pathsep.join(each for each in os.get_exec_path() if Path(each) != program.parent)
    is_shared = not (options.off_path and scenario.has_our_programs)
    make_project(host.project, program, [name, "--hook", *(["--shared"] if is_shared else [])])
    if not is_off_path:
        add_recorders(work)
    scenario.prepare()
    model.play(scenario.play(), scenario.play_in_the_background())
    with open(work / "host.log", "a") as log:
        host.run(os.environ | {"PWD": str(host.project)}, log)
    assert model.failure is None, f"{model.failure}\nSee {work}"
    assert model.finished.is_set(), f"the host stopped early; see {work}"
    listed = subprocess.run([program, "runs", "--json"], cwd=host.project, capture_output=True, check=True)
    scenario.check((work / "host.log").read_text(), json.loads(listed.stdout)["runs"])
    assert not (left := left_running()), f"still running: {left}"
    if not is_off_path:
        check_events(host, recorded_events(work), wants_mcp=scenario_name == "everyday")
    if options.record and scenario_name == "everyday":
        save(options.record / f"{name}.json", recording(work, host.project))
    print(f"{PACKAGES[name]}, {scenario_name}: passed ({', '.join(scenario.passed)})", flush=True)
    return 0


def check_events(host, recorded, wants_mcp):
    """Each call that names no file has one event before it and one after it, and the last event is a stop."""
    events = [msgspec.convert(each, HookEvent) for each in recorded]
    after = [each.call_id for each in events if each.moment == "after call" and not each.file_edit]
    began = [each for each in events if each.moment == "before call"]
    if not host.ends_failed_mcp_calls:
        began = [each for each in began if each.call_id in after or not each.tool_name.startswith("mcp_")]
    before = [each.call_id for each in began]
    assert sorted(before) == sorted(after), f"the calls that began, {before}, are not those that ended, {after}"
    assert not wants_mcp or any(each.tool_name.endswith("floor") for each in began), "no MCP event"
    assert events[-1].moment == "stop", "the host did not tell of its last stop"


def make_project(project, program, install_arguments):
    save(project / "Cargo.toml", '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n')
    save(project / "src/lib.rs", scenarios.GOOD)
    save(project / ".gitignore", "/target\n/.worktrees\n")
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (
        ["git", "init", "--quiet"],
        ["cargo", "generate-lockfile", "--offline"],
        [program, "install", *install_arguments],
        ["git", "add", "--all"],
        ["git", *identity, "commit", "--message=Start"],
    ):
        subprocess.run(command, cwd=project, capture_output=True, check=True)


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


def recorded_events(work):
    texts = (file.read_text() for file in sorted((work / "recorded").glob("*.event")))
    return [json.loads(text) for text in texts if text]


def recording(work, project):
    """The messages before the first call, and the hook events, with placeholders for this machine's folders.

    Our own results, which hosts repeat in their events, are long and are left out.
    """
    wire = max((work / "recorded").glob("*.wire"), key=lambda file: file.stat().st_size)
    messages = [json.loads(line) for line in wire.read_text().splitlines()]
    first_call = next(index for index, message in enumerate(messages) if message.get("method") == "tools/call")
    recorded = {"handshake": messages[: first_call + 1], "events": recorded_events(work)}
    for event in recorded["events"]:
        is_mcp = event.get("tool_name", "").startswith("mcp_")
        for key in ("transcript_path", *(("tool_response", "error") if is_mcp else ())):
            event.pop(key, None)
    return json.dumps(recorded, indent=1).replace(str(project), "PROJECT").replace(str(work), "WORK") + "\n"


if __name__ == "__main__":
    sys.exit(main())
