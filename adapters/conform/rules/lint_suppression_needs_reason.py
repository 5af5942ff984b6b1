"""Flags a suppressed result in one of `sarif_reports` whose suppression has no justification.

Why: a lint that was switched off without a reason cannot be told from one that was switched off by mistake.

Fix: fix what the lint names, or give the suppression a reason and write the report again.

Key: `TOOL:RULE`, and its number among the file's suppressed results.
"""

from collections.abc import Iterator
from itertools import groupby

from rust_ai_native.adapters.conform.project import Project
from rust_ai_native.adapters.conform.rule import Hit, Ordinals, rule


@rule(
    "lint-suppression-needs-reason",
    "discipline://org.vibevm.ai-native/core-ai-native/mechanisms/ENGINE-CONFORM-v0.1#rules",
)
def check(project: Project) -> Iterator[Hit]:
    for file, suppressions in groupby(project.ingested.suppressions, lambda each: each.file):
        ordinals = Ordinals()
        for each in suppressions:
            lint = f"{each.tool}:{each.rule}"
            problem = f"`{lint}` is suppressed on line {each.line} ({' '.join(each.message.split())})"
            fix = "give the suppression a reason, or fix what it hides; then write the SARIF report again"
            evidence = f"LintDiagnosis({lint},suppressed=true)"
            yield Hit(file, each.line, ordinals.key(lint), problem, fix, evidence, each.reason)
