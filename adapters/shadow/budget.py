"""The one limit on how often a call runs `cargo check` in the shadow, whatever makes it try again."""

from collections import Counter

from rust_ai_native.supervisor.errors import Refusal

MOST_BUILDS = 10


class BuildBudget:
    """Each selection of packages, targets and features has `MOST_BUILDS` of its own."""

    def __init__(self) -> None:
        self._spent: Counter[tuple[str, ...]] = Counter()

    def spend(self, flags: tuple[str, ...]) -> None:
        if self._spent[flags] == MOST_BUILDS:
            raise Refusal(
                f"there is no verdict after {MOST_BUILDS} runs of `cargo check`, the most that one call may take; "
                "repeat the call, which goes on with the files that were copied so far, or give it fewer files"
            )
        self._spent[flags] += 1
