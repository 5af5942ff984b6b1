"""Launch to `tools/list`, and idle memory, beside an empty server on the official Python SDK."""

import sys

import psutil

from benchmarks.harness import TimedHost

EMPTY_SERVER = "from mcp.server import MCPServer; MCPServer('empty').run()"


def run(bench):
    root = bench.tiny()
    starts = {
        "ours": lambda: bench.ours(root),
        "theirs": lambda: TimedHost(command=[sys.executable, "-c", EMPTY_SERVER]),
    }
    started, memory = [], {}

    def launch(side):
        started.append(host := starts[side]())
        host.request("tools/list")
        memory[side] = psutil.Process(host.process.pid).memory_info().rss / 2**20

    def stop(side=None):
        while started:
            started.pop().close()

    bench.compare("launch to tools/list", lambda: launch("ours"), lambda: launch("theirs"), against="SDK", before=stop)
    stop()
    ours, theirs = memory["ours"], memory["theirs"]
    bench.note("idle memory", f"{ours:.0f} MB", f"SDK {theirs:.0f} MB", f"{theirs / ours:.2f}x")
