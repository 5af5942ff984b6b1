"""Time the tools beside the reference, and print medians, their spread and ratios."""

import argparse
import importlib
import os
import pkgutil
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import Bench

GROUPS = [
    each.name for each in pkgutil.iter_modules([Path(__file__).parent]) if each.name not in ("__main__", "harness")
]


def main():
    def folder(text):
        return Path(text).resolve(strict=True)

    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("projects", nargs="*", type=folder, help="Cargo projects to time, beside a tiny crate")
    parser.add_argument("--reference", type=folder, help="the folder with the reference's release executables")
    parser.add_argument("--large", type=folder, help="a large tree with conform.toml and specmap.toml, for the scans")
    parser.add_argument("--only", action="append", choices=GROUPS, help="run this group alone; may be repeated")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="bench-") as scratch:
        os.environ["RUST_AI_NATIVE_CACHE"] = os.path.join(scratch, "cache")
        bench = Bench(Path(scratch).resolve(), options.reference, options.projects, options.large, options.rounds)
        for group in options.only or GROUPS:
            print(f"\n# {group}", flush=True)
            importlib.import_module(f"benchmarks.{group}").run(bench)
    if bench.disagreements:
        sys.exit(f"verdicts differ: {', '.join(bench.disagreements)}")


main()
