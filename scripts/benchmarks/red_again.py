"""A `floor` that is red again, on the test that failed last time. It is meant for a suite of 20 s or more."""

import sys

from benchmarks.by_hand import ByHand
from benchmarks.copies import adopted
from benchmarks.floor import is_green


def run(bench):
    for project in bench.projects:
        _compare(bench, project)


def _compare(bench, project):
    ours = adopted(bench, project)
    by_hand = ByHand(bench, project, ours)
    copies = {"ours": ours, "theirs": by_hand.copy}
    for copy in copies.values():
        copy.add_failing_test()
    with bench.ours(ours.root) as host:
        if "planted_test" not in host.call("floor").text:
            sys.exit(f"the planted test does not fail in {ours.root}")
        bench.compare(
            f"{project.name}: red again (target 5x)",
            lambda: is_green(host),
            by_hand.run,
            against="cargo by hand",
            before=lambda side: bench.edit(copies[side].main_file),
            warm_up=False,
        )
