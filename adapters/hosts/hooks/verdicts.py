"""What the check of an agent's work means for the agent, and what the person is told of it. No I/O."""

from collections.abc import Iterator, Sequence, Set
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.gates.stop.results import StopReport
from rust_ai_native.supervisor import NAME
from rust_ai_native.supervisor.quantities import some_of
from rust_ai_native.supervisor.runs.fitting import cut_middle

_ITEMS_SHOWN = 3
_PART_BYTES = 400


class Verdict(Struct, frozen=True):
    """On the work in one project."""

    root: Path
    report: StopReport
    text: str
    """The report as the agent reads it."""
    formatted: list[str]

    @property
    def unexplained_loosenings(self) -> set[str]:
        return set(self.report.loosened) - set(self.report.explained)

    @property
    def has_passed(self) -> bool:
        return not (self.report.red or self.report.no_verdict)

    def faults(self, loosenings_raised: Set[str]) -> list[str]:
        """What sends the agent back. A loosening does so only once."""
        loosened = sorted(self.unexplained_loosenings - loosenings_raised)
        faults = [f"red at {', '.join(self.report.red)}"] if self.report.red else []
        return [*faults, *([f"loosened {some_of(loosened, _ITEMS_SHOWN)}"] if loosened else [])]


def for_the_agent(verdicts: Sequence[Verdict], loosenings_raised: Set[str]) -> str:
    advice = []
    if any(verdict.report.red for verdict in verdicts):
        advice.append("Your changes make a check fail. Fix the code, and weaken no test or gate.")
    if any(verdict.unexplained_loosenings - loosenings_raised for verdict in verdicts):
        advice.append("Your changes loosen a check. Undo each LOOSENED line, or tell the user why it is right.")
    advice.append("If you are pausing on purpose, to ask or with a test meant to fail, say so and stop again.")
    lines = [" ".join(advice)]
    for verdict in verdicts:
        lines.append(verdict.text)
        if verdict.formatted:
            lines.append(f"rustfmt has rewritten {some_of(verdict.formatted)}; read a file again before you edit it")
    return "\n".join(lines)


def for_the_person(verdicts: Sequence[Verdict], here: Sequence[Path], ending: str) -> str:
    """One line, or nothing if nothing ran. `ending` says what became of the agent."""
    sentences = []
    for verdict in verdicts:
        if parts := [cut_middle(part, _PART_BYTES) for part in _parts(verdict)]:
            sentences.append(("" if [verdict.root] == here else f"in {verdict.root}, ") + "; ".join(parts))
    if not sentences:
        return ""
    if ending:
        sentences.append(f"The agent was {ending}")
    return " ".join(f"{NAME}: {'. '.join(sentences)}".split())


def _parts(verdict: Verdict) -> Iterator[str]:
    report = verdict.report
    lists = {
        "red": [f"{', '.join(report.red)}", *report.failed] if report.red else [],
        "red without the agent's work too": report.red_anyway,
        "no verdict": report.no_verdict,
        "loosened": report.loosened,
        "loosened and allowed": report.allowed or [],
        "formatted": verdict.formatted,
    }
    if report.passed:
        yield f"passed: {', '.join(report.passed)}"
    yield from (f"{title}: {some_of(items, _ITEMS_SHOWN)}" for title, items in lists.items() if items)
    if unchecked := report.unchecked():
        yield f"not checked: {some_of(unchecked, _ITEMS_SHOWN)}"
