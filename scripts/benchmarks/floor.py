"""A green `floor` after a one-line edit, beside the same checks by hand, and beside the reference's floor."""

import json
import sys
from contextlib import contextmanager, nullcontext

import tomlkit

from benchmarks.by_hand import ByHand
from benchmarks.copies import Copy, adopted


def run(bench):
    """Without the further configurations that adoption records, which the reference cannot run."""
    _run(bench, with_configurations=False)


def run_configured(bench):
    _run(bench, with_configurations=True)


def _run(bench, *, with_configurations):
    ratios = {"cargo by hand": [], "the reference": []}
    for project in bench.projects:
        ours = adopted(bench, project)
        with nullcontext() if with_configurations else _without_configurations(ours.root):
            for against, ratio in _compare(bench, project, ours, bench.reference and not with_configurations):
                ratios[against].append(ratio)
    for against, found in ratios.items():
        bench.mean(f"against {against}", found)


@contextmanager
def _without_configurations(root):
    file = root / "rust-ai-native.toml"
    if not file.exists():
        yield
        return
    text = file.read_text()
    settings = tomlkit.parse(text)
    settings.pop("configuration", None)
    file.write_text(settings.as_string())
    try:
        yield
    finally:
        file.write_text(text)


def _compare(bench, project, ours, with_reference):
    by_hand = ByHand(bench, project, ours)
    label = f"{project.name}: green floor"
    with bench.ours(ours.root) as host:
        by_hand.keep_up_with(require_green(host))

        def compare(copy, theirs, against, rounds):
            files = {"ours": ours.main_file, "theirs": copy.main_file}
            options = {"before": lambda side: bench.edit(files[side]), "rounds": rounds, "warm_up": False}
            return against, bench.compare(label, lambda: is_green(host), theirs, against=against, **options)

        yield compare(by_hand.copy, by_hand.run, "cargo by hand", bench.rounds)
        if with_reference:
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
