"""Which of the changes during a pass make its result out of date. No I/O.

Tests and build scripts write in the tree too, and nothing tells their writes from a person's. So any change costs
another pass, with three exceptions:

1. A file that changes in pass after pass is the run's own output. A source is that only if its content comes out the
   same, or the settings declare it generated.
2. A failed test stands unless a source changed. It may have rewritten the very file that it found to be wrong.
3. So does the last pass, since tests may leave files with new names in every pass.
"""

from collections.abc import Sequence

from msgspec import Struct


class Change(Struct, frozen=True):
    """A file that was made, written or removed during a pass."""

    path: str
    is_source: bool = False
    """A build or a gate reads it."""
    changed_before: bool = False
    """It also changed during the pass before."""
    has_same_content: bool = False
    is_generated: bool = False

    @property
    def is_own_output(self) -> bool:
        return self.changed_before and (not self.is_source or self.has_same_content or self.is_generated)


def outdating(changes: Sequence[Change], *, a_test_failed: bool, is_last_pass: bool) -> list[str]:
    """The paths for which the pass must be repeated. None, if its result stands."""
    edits = [change for change in changes if not change.is_own_output]
    if a_test_failed or is_last_pass:
        edits = [change for change in edits if change.is_source]
    return [change.path for change in edits]
