"""Seeded kills of a server that this module starts, or of one of that server's descendants.

After each: no green that is untrue, every file whole, a next call that tells the truth, and no process left over.
The seed fixes the call, the victim and the delay. What the victim is doing just then is up to the machine.
"""

import argparse
import os
import random
import re
import tempfile
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil
from faults import sample
from faults.sample import FAULTY

from support.host import Host
from support.programs import HANG_SECS, eventually
from support.projects import tree

SECRET = "draft_7f3a9c"
_DRAFT = {"file": "src/lib.rs", "content": f"{FAULTY['moved']}\npub fn {SECRET}() {{}}\n"}
_BUILDERS = ("server", "keeper", "cargo", "rustc")
_SET_UP = ("conform.toml", "specmap.toml", "specmap.json", "discipline/registry/intent.json")


@dataclass(frozen=True)
class Scene:
    tool: str
    truth: str
    victims: tuple[str, ...] = ("server",)
    arguments: dict = field(default_factory=dict)
    files: dict = field(default_factory=dict)
    """How the project differs from the sample. `None` removes a file."""
    writes: bool = False
    weight: int = 4


def _with(fault):
    return {"src/lib.rs": FAULTY[fault]}


SCENES = {
    "sound": Scene("floor", "green", (*_BUILDERS, "test", "clippy-driver", "git")),
    "unformatted": Scene("floor", "red", ("rustfmt", "keeper"), files=_with("unformatted")),
    "linted": Scene("floor", "red", ("clippy-driver", "cargo-clippy"), files=_with("linted"), weight=2),
    "gated": Scene("test_gate", "red", (*_BUILDERS, "test", "cargo-nextest"), files=_with("failing"), weight=6),
    "tested": Scene("cargo_test", "red", (*_BUILDERS, "test"), files=_with("failing")),
    "looped": Scene("fast_loop", "red", (*_BUILDERS, "test"), files=_with("failing"), weight=2),
    "checked": Scene("cargo_check", "red", _BUILDERS, files=_with("moved"), weight=2),
    "drafted": Scene("tcg_validate", "red", _BUILDERS, _DRAFT),
    "typed": Scene("tcg_type", "green", ("rust-analyzer",), {"file": "src/lib.rs", "position": "3:8"}, weight=1),
    "init": Scene("init", "green", files=dict.fromkeys(_SET_UP), writes=True),
    "freeze": Scene("conform_freeze", "green", files=_with("unsafe"), writes=True),
    "index": Scene("specmap_write", "green", files={"spec/more.md": "# Two {#two}\n\nMore.\n"}, writes=True),
    "ledger": Scene("ledger_render", "green", files=sample.NO_DEBT, writes=True),
    "cell": Scene("codemod_add_cell", "green", ("server", *_BUILDERS), sample.CELL, writes=True),
}


class Chaos:
    def __init__(self, root, folder, *flags):
        """`root` holds the sample project, and `folder` is for the server's cache and temporary files."""
        self.root = root
        self._flags = flags
        self._sample = tree(root)
        self._cache, self._temporary = folder / "cache", folder / "tmp"
        self._temporary.mkdir()
        self._written = {}
        self._host = None

    def round(self, name, victim, chance):
        """Play one scene. Says whether the victim was there to be killed."""
        scene = SCENES[name]
        before = self._stage(scene)
        if scene.writes and name not in self._written:
            assert self._call(scene).status == scene.truth
            self._written[name] = tree(self.root)
            self._stage(scene)
        after = self._written.get(name, before)
        host = self._serving()
        folders = _folder_times(self.root)
        time.sleep(chance.random() / 4 if self._flags else 0)  # Work ahead begins meanwhile.
        call = host.begin(scene.tool, **scene.arguments)
        if victim == "server" and scene.writes:
            struck = _strike_server_once(host, call, lambda: _folder_times(self.root) != folders, chance)
        else:
            struck = _strike(host, call, victim, chance)
        if struck and victim == "server":
            self.stop()
        else:
            reply = host.finish(call)
            assert reply.status != "green" or scene.truth == "green", f"a false green: {reply}"
            assert reply.status != "red" or scene.truth == "red" or victim == "test" or scene.writes, f"blamed: {reply}"
        self._check_files(scene, before, after)
        if scene.tool != "codemod_add_cell" or tree(self.root) != after:
            reply = self._call(scene)
            assert reply.status == scene.truth, f"the next call is wrong: {reply}"
        assert not (odd := sorted(dict(tree(self.root).items() ^ after.items()))), f"wrong or stray files: {odd}"
        if scene.tool.startswith("tcg_"):
            self.stop()  # The analyzer is meant to stay for as long as its server does.
            assert not (holders := _holding(self._cache, SECRET)), f"the draft stays in {holders}"
        assert self._host is None or self._host.leaves_nothing(), f"survivors: {self._host.descendants()}"
        assert eventually(lambda: not self._left_behind(), 10), f"left behind: {self._left_behind()}"
        return struck

    def stop(self):
        if host := self._host:
            self._host = None
            host.__exit__()
            assert host.leaves_nothing(60), f"survivors: {host.descendants()}"

    def _left_behind(self):
        return list(self._temporary.glob("rust-ai-native*"))

    def _stage(self, scene):
        files = self._sample | {name: text and text.encode() for name, text in scene.files.items()}
        files = {name: content for name, content in files.items() if content is not None}
        sample.restore(self.root, files)
        os.utime(self.root / "src/lib.rs")  # So that there is a build to interrupt.
        return files

    def _check_files(self, scene, before, after):
        now = tree(self.root)
        if scene.tool == "codemod_add_cell":
            now = {name: content for name, content in now.items() if not name.endswith(".tmp")}
            assert now in (before, after), f"half a cell: {sorted(dict(now.items() ^ before.items()))}"
        for name in now.keys() | before.keys():
            # A new version has a name of its own for an instant, when it is whole. The next write removes that.
            whole = after.values() if name.endswith(".tmp") else (before.get(name), after.get(name))
            assert now.get(name) in whole, f"{name} is neither as it was nor as it should be: {now.get(name)!r}"

    def _call(self, scene):
        return self._serving().call(scene.tool, **scene.arguments)

    def _serving(self):
        env = {"RUST_AI_NATIVE_CACHE": str(self._cache), "TMPDIR": str(self._temporary)}
        self._host = self._host or Host(self.root, "--tools", "core,dev", *self._flags, env=env)
        return self._host


def _strike(host, call, victim, chance):
    """Wait for one of the first few such processes, let it work a little, and kill it."""
    server = psutil.Process(host.process.pid)
    seen, wanted = [], chance.choice([1, 1, 2, 3] if victim in ("server", "keeper", "cargo") else [1])
    delay = chance.expovariate(
        1 / {"server": 0.15, "rust-analyzer": 1, "rustfmt": 0.002, "git": 0.001}.get(victim, 0.02)
    )
    give_up = time.monotonic() + HANG_SECS
    while not host.answered(call) and time.monotonic() < give_up:
        seen += [each for each in _family(server) if each not in seen and victim in ("server", _role(each, server))]
        if len(seen) >= wanted:
            time.sleep(delay)
            with suppress(psutil.NoSuchProcess):
                if not host.answered(call):
                    (server if victim == "server" else seen[-1]).kill()
                    return True
            wanted = len(seen) + 1
        time.sleep(0.002)
    return False


def _strike_server_once(host, call, writing, chance):
    """The first write changes a folder, which is the time to strike."""
    delay = chance.choice([0, 0, 0.001, 0.005, 0.1]) * chance.random()
    give_up = time.monotonic() + HANG_SECS
    while not writing() and not host.answered(call) and time.monotonic() < give_up:
        pass
    time.sleep(delay)
    if host.answered(call):
        return False
    host.process.kill()
    return True


def _family(process):
    """Linux lists each thread's children, which is far quicker than reading every process."""
    found = []
    with suppress(OSError, psutil.Error):
        for listing in Path(f"/proc/{process.pid}/task").glob("*/children"):
            for child in map(psutil.Process, map(int, listing.read_text().split())):
                found += [child, *_family(child)]
    return found


def _role(process, server):
    with suppress(psutil.Error):
        if process.ppid() == server.pid:
            return "keeper"
        arguments = process.cmdline()[1:]
        if re.search(r"/debug/(deps|build/.+/out)/(?!build_script)", process.exe()):  # Either of cargo's layouts.
            return None if "--list" in arguments else "test"
        return None if process.name() == "rust-analyzer" and arguments else process.name()


def _folder_times(root):
    return [os.stat(root / folder).st_mtime_ns for folder in (".", "src", "discipline")]


def _holding(folder, word):
    return [path for path in folder.rglob("*") if path.is_file() and word.encode() in path.read_bytes()]


def main():
    parser = argparse.ArgumentParser(prog="scripts/chaos", description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--scene", choices=SCENES, action="append", help="play only these")
    parser.add_argument("--ahead", action="store_true", help="have the server work ahead")
    options = parser.parse_args()
    chance, names = random.Random(options.seed), options.scene or list(SCENES)
    kills, failures, rounds = Counter(), 0, 0
    with tempfile.TemporaryDirectory() as folder:
        os.environ["RUST_AI_NATIVE_CACHE"] = f"{folder}/cache"
        chaos = Chaos(sample.make(Path(folder, "app")), Path(folder), *["--ahead"] * options.ahead)
        try:
            while kills.total() < options.kills and rounds < 10 * options.kills:
                (name,) = chance.choices(names, [SCENES[each].weight for each in names])
                victim, rounds = chance.choice(SCENES[name].victims), rounds + 1
                try:
                    struck = chaos.round(name, victim, random.Random(chance.random()))
                    outcome = "killed" if struck else "missed"
                except AssertionError as error:
                    struck, failures, outcome = True, failures + 1, f"FAILED: {error}"
                kills[victim] += struck
                print(f"{rounds:4} {name:12} {victim:14} {outcome}", flush=True)
        finally:
            chaos.stop()
    print(f"{kills.total()} kills in {rounds} rounds, {failures} failed: {dict(kills.most_common())}")
    return int(failures > 0 or kills.total() < options.kills)


if __name__ == "__main__":
    raise SystemExit(main())
