"""A green `floor` some seconds after an edit in a function, and a shell's cargo beside the work ahead."""

import statistics
import time
from collections import defaultdict
from functools import partial

from benchmarks.by_hand import ByHand
from benchmarks.copies import with_default_features
from benchmarks.floor import is_green, require_green
from benchmarks.harness import spread
from support.programs import eventually

PAUSES = (10, 5, 0)
_SHELL_STARTS_AFTER_SECS = 0.5


def run(bench):
    ratios = defaultdict(list)
    for project in bench.projects:
        ours = with_default_features(bench, project)
        by_hand = ByHand(bench, project, ours)
        for row, seconds in (samples := _time_floors(bench, ours, by_hand)).items():
            if row != "by hand":
                ratios[row].append(statistics.median(samples["by hand"]) / statistics.median(seconds))
                against = f"cargo by hand {spread(samples['by hand'])}"
                bench.note(f"{project.name}: floor {row}", spread(seconds), against, f"{ratios[row][-1]:.2f}x")
        for command in (["cargo", "build"], ["cargo", "test", "--workspace", "--no-run"]):
            _compare_shells(bench, ours, command)
    for row, found in ratios.items():
        bench.mean(f"floor {row}", found)


def _time_floors(bench, ours, by_hand):
    """Each round times every row once. The first edit adds a line, and so is not timed."""
    samples = defaultdict(list)

    def sample(row, copy, pause, check):
        bench.edit_function(copy)
        time.sleep(pause)
        started = time.perf_counter()
        if not check():
            bench.disagree(f"{ours.root.name}: {row}")
        samples[row].append(time.perf_counter() - started)

    bench.edit_function(ours)
    bench.edit_function(by_hand.copy)
    by_hand.run()
    with bench.ours(ours.root) as plain:
        by_hand.keep_up_with(require_green(plain))
        for _ in range(bench.rounds):
            sample("by hand", by_hand.copy, 0, by_hand.run)
            with bench.ours(ours.root, "--ahead") as host:
                require_green(host)
                for pause in PAUSES:
                    row = f"{pause} s after the edit" if pause else "at once"
                    sample(row, ours, pause, partial(is_green, host))
                    wait_until_idle(host)
            sample("at once, without --ahead", ours, 0, partial(is_green, plain))
    return samples


def _compare_shells(bench, ours, command):
    """It starts while the lints are compiled ahead."""
    samples = defaultdict(list)
    bench.shell(ours.root, *command)
    for _ in range(bench.rounds):
        for flags in ((), ("--ahead",)):
            with bench.ours(ours.root, *flags):
                time.sleep(1)
                bench.edit_function(ours)
                time.sleep(_SHELL_STARTS_AFTER_SECS)
                started = time.perf_counter()
                if not bench.shell(ours.root, *command):
                    bench.disagree(f"{ours.root.name}: {command}")
                samples[flags].append(time.perf_counter() - started)
    alone, beside = samples.values()
    later = f"{statistics.median(beside) - statistics.median(alone):+.2f} s"
    bench.note(f"{ours.root.name}: `{' '.join(command)}` beside us", spread(beside), f"alone {spread(alone)}", later)


def wait_until_idle(host):
    def is_idle():
        started = len(host.events("run.started"))
        time.sleep(0.5)
        return started == len(host.events("run.started")) == len(host.events("run.ended"))

    eventually(is_idle)
