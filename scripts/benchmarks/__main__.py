"""Time the tools beside cargo typed by hand, or beside the reference, and print the rows of Markdown tables."""

import argparse
import importlib
import os
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import Bench

ON_ADOPTED_PROJECTS = (
    "adoption",
    "floor",
    "configurations",
    "ahead",
    "task",
    "worktree",
    "agreement",
    "red_again",
    "changed",
    "cargo_test",
    "untested",
    "sizes",
    "first_symbol",
)
GROUPS = (*ON_ADOPTED_PROJECTS, "validate", "analyzer", "scans", "upkeep", "snippets", "startup")


def main():
    def folder(text):
        return Path(text).resolve(strict=True)

    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("projects", nargs="*", type=folder, help="real Cargo projects; only copies are changed")
    parser.add_argument("--only", action="append", choices=GROUPS, help="run this group alone; may be repeated")
    parser.add_argument("--rounds", type=int, default=3, help="timings of each side (default: 3)")
    parser.add_argument("--work", type=Path, help="keep the built and adopted copies here, and reuse them next time")
    parser.add_argument("--reference", type=folder, help="the folder with the reference's release executables")
    parser.add_argument("--large", type=folder, help="a large tree with conform.toml and specmap.toml, for the scans")
    parser.add_argument(
        "--edit",
        action="append",
        default=[],
        help="the file for `ahead`, `task` and `untested` to edit, where there is one",
    )
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    if not options.projects and (asked := set(options.only or ()) & set(ON_ADOPTED_PROJECTS)):
        parser.error(f"name at least one project for: {', '.join(sorted(asked))}")
    if len({project.name for project in options.projects}) < len(options.projects):
        parser.error("each project needs a folder name of its own")
    groups = options.only or [each for each in GROUPS if options.projects or each not in ON_ADOPTED_PROJECTS]

    with tempfile.TemporaryDirectory(prefix="bench-") as temporary:
        scratch = Path(temporary).resolve()
        work = options.work.resolve() if options.work else scratch / "work"
        os.environ["RUST_AI_NATIVE_CACHE"] = str(work / "cache")
        bench = Bench(scratch, work, options.reference, options.projects, options.large, options.rounds, options.edit)
        for group in groups:
            print(f"\n## {group}\n\n| Work | Ours | Against | Ratio |\n|---|---|---|---|", flush=True)
            importlib.import_module(f"benchmarks.{group}").run(bench)
    if bench.disagreements:
        sys.exit(f"verdicts differ: {', '.join(bench.disagreements)}")


main()
