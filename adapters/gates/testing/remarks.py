"""What a reader should know about a run of tests besides its counts and failures."""

from rust_ai_native.adapters.cargo.testing.outcomes import TestRun
from rust_ai_native.supervisor.quantities import some_of


def remarks(run: TestRun) -> list[str]:
    lines = []
    if run.failed_again:
        lines.append("what failed last time ran alone, and failed; the same call on the same files runs all in order")
    elif run.not_run:
        lines.append(f"not run after that failure: {some_of(run.not_run, 2)}")
    if second_try := sorted({each for each in run.second_try if run.outcomes.get(each) != "failed"}):
        lines.append(f"passed only on a second try: {some_of(second_try, 20)}")
    if run.filtered:
        lines.append(f"nextest's default-filter left out {run.filtered} test(s) or binaries")
    return lines
