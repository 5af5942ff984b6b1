"""A new server's first `find_symbol` of a workspace item, with an empty cache, beside the analyzer's first answer."""

import tempfile

from benchmarks.copies import adopted


def run(bench):
    for project in bench.projects:
        _compare(bench, adopted(bench, project))


def _compare(bench, copy):
    copy.add("/// A thing to find.\npub fn benchmark_probe() {}")
    hosts = []

    def start(side):
        cache = {"RUST_AI_NATIVE_CACHE": tempfile.mkdtemp(dir=bench.scratch)}
        stop()
        hosts.append(bench.ours(copy.root, "--tools", "core,dev", env=cache))
        hosts[0].tools()

    def stop():
        while hosts:
            hosts.pop().close()

    try:
        bench.compare(
            f"{copy.root.name}: first `find_symbol` (target 10x)",
            lambda: not hosts[0].call("find_symbol", name="benchmark_probe").is_error,
            lambda: not hosts[0].call("find_references", name="benchmark_probe").is_error,
            against="first `find_references`",
            before=start,
            rounds=1,
            warm_up=False,
        )
    finally:
        stop()
