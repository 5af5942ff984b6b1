"""Many mixed calls, 50 at a time and some cancelled, to one server that this module starts. Nothing may grow."""

import argparse
import os
import random
import tempfile
from collections import Counter, deque
from dataclasses import dataclass
from pathlib import Path

import psutil
from faults import sample
from faults.sample import FAULTY, LIBRARY

from support.host import Host
from support.programs import eventually

AT_ONCE = 50
_FILE = "src/lib.rs"
# Each row: the weight, the tool, its arguments, and the status that it must give.
QUICK = [
    (150, "conform_check", {}, "green"),
    (150, "specmap_check", {}, "green"),
    (100, "trace_explain", {"target": sample.URI}, "green"),
    (100, "outline", {"file": _FILE}, "green"),
    (50, "ledger_render", {"check": True}, "green"),
    (50, "health", {"out": "target/health.json"}, "green"),
    (50, "conform_check", {"scope": 1, "what": "x" * 10_000}, "refused"),
    (30, "conform_freeze", {}, "green"),
    (30, "specmap_write", {}, "green"),
    (20, "tripwire", {}, "green"),
    (4, "cargo_check", {}, "green"),
    (3, "test_gate", {}, "green"),
    (1, "floor", {}, "green"),
]
ORACLE = [
    (100, "tcg_type", {"file": _FILE, "position": "3:8"}, "green"),
    (30, "tcg_complete", {"file": _FILE, "position": "4:4", "content": LIBRARY + "// A draft.\n"}, "green"),
    (8, "tcg_validate", {"file": _FILE, "content": FAULTY["moved"]}, "red"),
]


@dataclass(frozen=True)
class Level:
    """What a server holds once it is idle."""

    megabytes: int
    descriptors: int
    children: int
    stored_runs: int
    cache_megabytes: int

    def growth_since(self, earlier):
        """The first runs fill the cache, which keeps 50. The allocator gets a few megabytes of play."""
        limits = {
            "megabytes": earlier.megabytes + 15,
            "descriptors": earlier.descriptors,
            "children": earlier.children,
            "stored_runs": 50,
            "cache_megabytes": earlier.cache_megabytes + 5,
        }
        return [
            f"{name}: {getattr(self, name)} > {most}" for name, most in limits.items() if getattr(self, name) > most
        ]


class Soak:
    def __init__(self, host, cache, mix, seed):
        self.outcomes = Counter()
        self._host, self._cache, self._mix = host, cache, mix
        self._chance = random.Random(seed)
        for _, tool, arguments, status in mix:
            assert (reply := self._settled(host.call(tool, **arguments), tool, arguments)).status == status, reply

    def lap(self, calls):
        host, flying = self._host, deque()
        for _, tool, arguments, status in self._chance.choices(self._mix, [row[0] for row in self._mix], k=calls):
            flying.append((host.begin(tool, **arguments), tool, arguments, status))
            if self._chance.random() < 0.1:
                flying.rotate(self._chance.randrange(len(flying)))
                host.cancel(flying.pop()[0])
                self.outcomes["cancelled"] += 1
            if len(flying) == AT_ONCE:
                self._land(*flying.popleft())
        while flying:
            self._land(*flying.popleft())
        host.messages.clear()
        return self._level()

    def _land(self, call, tool, arguments, status):
        reply = self._settled(self._host.finish(call), tool, arguments)
        assert reply.status == status, (tool, reply)
        self.outcomes[status] += 1

    def _settled(self, reply, tool, arguments):
        while reply.status == "running":
            reply = self._host.call(tool, **arguments)
        return reply

    def _level(self):
        host, server = self._host, psutil.Process(self._host.process.pid)
        host.request("ping")

        def idle():
            events = Counter(each["event"] for each in host.events())
            return all(events[f"{kind}.started"] == events[f"{kind}.ended"] for kind in ("request", "run"))

        assert eventually(idle), "a request or a run never ends"
        size = sum(path.lstat().st_size for path in self._cache.rglob("*"))
        runs = len(list(self._cache.glob("projects/*/runs/*")))
        return Level(server.memory_info().rss >> 20, server.num_fds(), len(server.children()), runs, size >> 20)


def main():
    parser = argparse.ArgumentParser(prog="scripts/soak", description=__doc__)
    parser.add_argument("--calls", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["RUST_AI_NATIVE_CACHE"] = f"{folder}/cache"
        with Host(sample.make(Path(folder, "app")), "--tools", "core,dev") as host:
            soak, levels = Soak(host, Path(folder, "cache"), QUICK + ORACLE, options.seed), []
            for _ in range(10):
                levels.append(soak.lap(options.calls // 10))
                print(f"{soak.outcomes.total():6} calls: {levels[-1]}", flush=True)
        faults = levels[-1].growth_since(levels[1]) + ([] if host.leaves_nothing() else ["a process survives"])
    print(dict(soak.outcomes), "; ".join(faults) or "nothing grew")
    return int(bool(faults))


if __name__ == "__main__":
    raise SystemExit(main())
