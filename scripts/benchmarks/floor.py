"""A green `floor` after a one-line edit, beside the same checks by hand, and beside the reference's floor."""

import json
import statistics
import sys

from benchmarks.by_hand import ByHand
from benchmarks.copies import Copy, adopted


def run(bench):
    ratios = {"cargo by hand": [], "the reference": []}
    for project in bench.projects:
        for against, ratio in _compare(bench, project):
            ratios[against].append(ratio)
    for against, target in (("cargo by hand", "2x"), ("the reference", "3x")):
        if len(ratios[against]) > 1:
            mean = statistics.geometric_mean(ratios[against])
            bench.note(f"Geometric mean of {len(ratios[against])} (target {target})", "", against, f"{mean:.2f}x")


def _compare(bench, project):
    ours = adopted(bench, project)
    by_hand = ByHand(bench, project, ours)
    label = f"{project.name}: green floor"
    with bench.ours(ours.root) as host:
        by_hand.keep_up_with(require_green(host))

        def compare(copy, theirs, against, rounds):
            files = {"ours": ours.main_file, "theirs": copy.main_file}
            options = {"before": lambda side: bench.edit(files[side]), "rounds": rounds, "warm_up": False}
            return against, bench.compare(label, lambda: is_green(host), theirs, against=against, **options)

        yield compare(by_hand.copy, by_hand.run, "cargo by hand", bench.rounds)
        if bench.reference:
            copy = _for_the_reference(bench, project)
            with bench.theirs(copy.root) as reference:
                # It has no baseline of warnings and cannot leave out a target, so it may be red: then it must go on.
                def floor():
                    reference.call("floor", keep_going=True)

                yield compare(copy, floor, "the reference", 1)


def is_green(host, **arguments):
    return not host.call("floor", **arguments).is_error


def require_green(host):
    """An untimed floor, which also builds whatever putting the copy back has outdated."""
    if (reply := host.call("floor")).is_error:
        sys.exit(f"the floor is not green before any edit:\n{reply.text}")
    return reply


def _for_the_reference(bench, project):
    """Set up so that its static gates pass, and built."""
    copy = Copy(bench, project, "reference")
    root = copy.root
    if not copy.is_ready:
        bench.command(root, "rust-ai-native", "init", "--path", root, theirs=True)
        units = [name for each in copy.workspace.members for name in (each.name, each.folder.name)]
        policy = root / "specmap.toml"
        policy.write_text(policy.read_text().replace("exempt = []", f"exempt = {json.dumps(units)}"))
        for command in (["conform", "freeze"], ["specmap"]):
            bench.command(root, "rust-ai-native", *command, "--path", root, theirs=True)
        copy.mark_ready()
    bench.shell(root, "cargo", "test", "--workspace", "--no-run")
    bench.shell(root, "cargo", "clippy", "--workspace", "--all-targets", "--", "-D", "warnings")
    return copy
