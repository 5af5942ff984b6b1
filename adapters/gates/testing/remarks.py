"""What a reader should know about a run of tests besides its counts and failures."""

from collections.abc import Sequence

from rust_ai_native.adapters.cargo.testing.outcomes import TestRun
from rust_ai_native.adapters.project.paths import SETTINGS

_NAMED = 5


def remarks(run: TestRun) -> list[str]:
    lines = []
    if run.failed_again:
        lines.append("what failed last time ran first, by itself; no other test ran (`keep_going` runs them all)")
    elif run.not_run:
        lines.append(f"not run after that failure: {_some(run.not_run)} (`keep_going` runs them all)")
    if second_try := sorted({each for each in run.second_try if run.outcomes.get(each) != "failed"}):
        lines.append(f"passed only on a second try: {_some(second_try, 4 * _NAMED)}")
    if run.pass_alone:
        lines.append(
            f"{_some(run.pass_alone)} passed in a process of its own: it is flaky, or fails only because tests share a"
            f' process. `[test] runner = "nextest"` in {SETTINGS} gives each test its own'
        )
    if run.filtered:
        lines.append(f"nextest's default-filter left out {run.filtered} test(s) or binaries")
    return lines


def _some(names: Sequence[str], most: int = _NAMED) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
