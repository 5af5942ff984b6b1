"""Flags a file under `src/` that is longer than `max_file_lines`.

Why: what sits in the middle of a long file gets overlooked.

Fix: give each responsibility a module of its own.

Key: none. A frozen entry covers any length, so the report shows the current one.
"""

from collections.abc import Iterator

from rust_ai_native.adapters.conform.project import Project
from rust_ai_native.adapters.conform.rule import SURFACE, Advice, Hit, rule

_ADVICE = Advice("the file is over its line budget", "split into modules along the seam")


@rule("file-length", SURFACE, _ADVICE)
def check(project: Project) -> Iterator[Hit]:
    budget = project.policy.max_file_lines
    for file in project.judged:
        if file.in_src and (lines := file.facts.lines) > budget:
            problem = f"{lines} lines exceeds the {budget}-line file budget"
            yield Hit(file.path, 1, None, problem, "split it into modules", f"FileMetrics({lines})")
