"""The runs that a job's matrix stands for. No I/O."""

import math
from itertools import product
from typing import Any

from rust_ai_native.adapters.workflows.documents import Table, table
from rust_ai_native.adapters.workflows.model import Unreadable

MOST_RUNS = 256
"""GitHub's own limit."""


def combinations(job: Table) -> list[dict[str, Any]] | None:
    """`None` if an expression makes the matrix."""
    if isinstance(job.get("strategy"), str) or isinstance(table(job, "strategy").get("matrix"), str):
        return None
    matrix = table(table(job, "strategy"), "matrix")
    if not all(isinstance(each, list) for each in matrix.values()):
        return None
    axes = dict(matrix)
    included, excluded = axes.pop("include", []), axes.pop("exclude", [])
    if not all(isinstance(each, dict) for each in (*included, *excluded)):
        return None
    if max(math.prod(map(len, axes.values())), len(included), len(excluded)) > MOST_RUNS:
        raise Unreadable(matrix.line, f"its matrix has more than {MOST_RUNS} runs")
    runs = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())] if axes else []
    runs = [run for run in runs if not any(_matches(run, each) for each in excluded)]
    added = []
    for extra in included:
        extended = [run for run in runs if all(run[key] == extra[key] for key in axes if key in extra)]
        for run in extended:
            run.update(extra)
        added += [] if extended else [extra]
    return runs + added or [{}]


def _matches(value: Any, pattern: Any) -> bool:
    if isinstance(value, dict) and isinstance(pattern, dict):
        return all(_matches(value.get(key), each) for key, each in pattern.items())
    return bool(value == pattern)
