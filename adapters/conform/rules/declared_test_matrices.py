"""Flags a test that generates its cases: a `for` over `1 << n`, or a third nested `for` over a range.

Why: cases that are written out can be counted, named and reviewed; generated ones grow unseen.

Fix: list the cases that matter as data, and loop over that list.

Key: `bitmask` or `nested-loops`, and its number in the file.
"""

from collections.abc import Iterator

from rust_ai_native.adapters.conform.project import Project
from rust_ai_native.adapters.conform.rule import DISCIPLINE, Hit, Ordinals, rule


@rule("declared-test-matrices", DISCIPLINE + "cards/rule-declared-test-matrices#ops")
def check(project: Project) -> Iterator[Hit]:
    for file in project.judged:
        if not file.facts.sweeps:
            continue
        ordinals = Ordinals()
        for sweep in file.facts.sweeps:
            key = ordinals.key(sweep.kind)
            if sweep.in_test or file.path in project.test_files:
                how = f"`{sweep.detail}`" if sweep.kind == "bitmask" else f"{sweep.detail} nested range loops"
                problem, evidence = f"a test generates its cases from {how}", f"TestSweep({sweep.kind}:{sweep.detail})"
                yield Hit(file.path, sweep.line, key, problem, "list the cases as data", evidence)
