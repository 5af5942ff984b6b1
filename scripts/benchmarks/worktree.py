"""The first floor in a new worktree of a built project, beside the same checks by hand in another."""

import time

from benchmarks.by_hand import ByHand
from benchmarks.copies import with_default_features
from benchmarks.floor import is_green, require_green
from support.programs import git


def run(bench):
    ratios = []
    for project in bench.projects:
        ours = with_default_features(bench, project)
        by_hand = ByHand(bench, project, ours)
        with bench.ours(ours.root) as host:
            by_hand.keep_up_with(require_green(host))

        def floor(root):
            with bench.ours(root) as host:
                return is_green(host)

        with_us = _in_new_worktree(bench, ours, floor)
        in_shell = _in_new_worktree(bench, by_hand.copy, by_hand.run)
        ratios.append(in_shell / with_us)
        label = f"{project.name}: first floor in a new worktree"
        bench.note(label, f"{with_us:.1f} s", f"cargo by hand {in_shell:.1f} s", f"{ratios[-1]:.2f}x")
    bench.mean("first floor in a new worktree", ratios)


def _in_new_worktree(bench, copy, check):
    root = bench.scratch / "worktree" / copy.root.parent.name / copy.root.name
    git(copy.root, "worktree", "add", "--quiet", "--detach", root)
    try:
        started = time.perf_counter()
        if not check(root):
            bench.disagree(f"{root.name}: new worktree")
        return time.perf_counter() - started
    finally:
        git(copy.root, "worktree", "remove", "--force", root)
