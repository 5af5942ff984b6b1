"""What the check of an agent's work returns."""

from collections.abc import Iterable

from rust_ai_native.adapters.gates.floor.results import FloorReport
from rust_ai_native.supervisor.quantities import some_of


class StopReport(FloorReport, kw_only=True):
    """`failed` and `errors` have only what the work caused."""

    passed: list[str] = []
    red: list[str] = []
    """The steps that the work made red."""
    red_anyway: list[str] = []
    """What fails without the work too."""
    no_verdict: list[str] = []
    """Each with its cause."""
    not_reached: list[str] = []
    """The steps that came after a red one."""
    explained: list[str] = []
    """Those of `loosened` that give their reason."""

    def unchecked(self) -> list[str]:
        unaffected = [f"unaffected packages ({some_of(self.left_out, 3)})"] if self.left_out else []
        return [*([", ".join(self.not_reached)] if self.not_reached else []), *unaffected, *self.not_checked]

    def details(self) -> Iterable[str]:
        """For the agent, which is told only what it can act on."""
        yield from self.failed
        yield from (f"LOOSENED {each}" for each in self.loosened if each not in self.explained)
        if self.red_anyway:
            yield f"not yours to fix, since it fails without your work too: {some_of(self.red_anyway)}"
