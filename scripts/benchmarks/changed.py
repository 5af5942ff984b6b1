"""`floor` with `changed`, after an edit in a leaf of a workspace, beside all the checks by hand."""

from benchmarks.by_hand import ByHand
from benchmarks.copies import adopted, crate_root, source_bytes
from benchmarks.floor import is_green, require_green


def run(bench):
    for project in bench.projects:
        ours = adopted(bench, project)
        if len(ours.workspace.members) > 1:
            _compare(bench, project, ours)


def _compare(bench, project, ours):
    by_hand = ByHand(bench, project, ours)
    leaf = _middle_leaf(ours.workspace.members)
    files = {"ours": crate_root(leaf), "theirs": crate_root(by_hand.copy.workspace.member(leaf.name))}
    with bench.ours(ours.root) as host:
        by_hand.keep_up_with(require_green(host))
        bench.compare(
            f"{project.name}: `changed`, in {leaf.name} of {len(ours.workspace.members)} crates (target 5x)",
            lambda: is_green(host, changed=True),
            by_hand.run,
            against="cargo by hand",
            before=lambda side: bench.edit(files[side]),
            warm_up=False,
        )


def _middle_leaf(members):
    """Of the members that no other depends on, the one of middle size."""
    needed = {dependency.name for each in members for dependency in each.dependencies if dependency.name != each.name}
    leaves = sorted([each for each in members if each.name not in needed] or members, key=source_bytes)
    return leaves[len(leaves) // 2]
