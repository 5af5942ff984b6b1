"""`untested` after an edit: the first call beside cargo-llvm-cov's, and later ones beside `cargo test`."""

import shutil
from functools import partial

from benchmarks.copies import Copy, with_default_features
from rust_ai_native.supervisor.files import remove


def run(bench):
    for project in bench.projects:
        ours = with_default_features(bench, project)
        theirs = Copy(bench, project, "cargo", built=ours.root)
        with bench.ours(ours.root, "--tools", "dev") as host:
            _compare(bench, ours, theirs, host)


def _compare(bench, ours, theirs, host):
    def edit(side):
        bench.edit_function(ours if side == "ours" else theirs)

    def untested():
        return host.call("untested").status == "green"

    def in_shell(verb):
        return partial(bench.shell, theirs.root, "cargo", verb, "--workspace", "--no-fail-fast")

    name, has_rival = ours.root.name, shutil.which("cargo-llvm-cov")
    # Both have built the plain tests, and neither has built with coverage.
    for copy in (ours, theirs):
        remove(copy.root / "target/llvm-cov-target")
        members = (f"--package={each.id}" for each in copy.workspace.members)
        bench.shell(copy.root, "cargo", "clean", *members)
        bench.shell(copy.root, "cargo", "test", "--workspace", "--no-run")
    rival = in_shell("llvm-cov") if has_rival else None
    first = f"{name}: the first `untested`"
    bench.compare(first, untested, rival, against="cargo-llvm-cov", before=edit, rounds=1, warm_up=False)
    bench.compare(f"{name}: `untested` after an edit", untested, in_shell("test"), against="`cargo test`", before=edit)
