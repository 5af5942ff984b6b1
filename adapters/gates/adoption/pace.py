"""Seeing early that a step of cargo-hack's cannot end in time, from its own count of its runs."""

import re

import trio

from rust_ai_native.supervisor.text import without_colours

_RUN = re.compile(r"running `.*` on \S+ \((\d+)/(\d+)\)$")
_RUNS_TO_JUDGE_BY = 5
"""Their median is the measure, since some also build dependencies."""


class Pace:
    """Give it each line of the step's output. It cancels `scope` once the step cannot meet the caller's deadline."""

    def __init__(self) -> None:
        self.scope = trio.CancelScope()
        self.seconds_needed = 0.0
        self._deadline = trio.current_effective_deadline()
        self._starts: list[float] = []

    def watch(self, line: str) -> None:
        if (run := _RUN.search(without_colours(line))) is None:
            return
        self._starts.append(trio.current_time())
        took = sorted(end - start for start, end in zip(self._starts, self._starts[1:], strict=False))
        if len(took) >= _RUNS_TO_JUDGE_BY:
            usual = took[len(took) // 2]
            self.seconds_needed = usual * int(run[2])
            if self._starts[-1] + usual * (int(run[2]) - int(run[1])) > self._deadline:
                self.scope.cancel()
