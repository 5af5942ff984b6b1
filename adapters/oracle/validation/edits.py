"""Making a draft from a file's text and replacements in it. No I/O.

A refusal quotes the saved text only, since nothing that was submitted may reach a log.
"""

from rust_ai_native.supervisor.errors import Refusal

_PLACES_SHOWN = 3
_MATCHES_COUNTED = 100
_LINE_CHARACTERS = 120


class EditedFile:
    """Each edit applies to the result of those before it, as in an editor."""

    def __init__(self, file: str, saved: str) -> None:
        self.text = saved
        self._file = file
        self._saved_lines = set(saved.split("\n"))

    def replace(self, old: str, new: str, label: str) -> None:
        """`label` names the edit in a refusal."""
        old, new = old.replace("\r\n", "\n"), new.replace("\r\n", "\n")
        starts = _occurrences(self.text, old)
        if len(starts) == 1:
            self.text = self.text[: starts[0]] + new + self.text[starts[0] + len(old) :]
        elif starts:
            count = f"{len(starts)}{' or more' if len(starts) == _MATCHES_COUNTED else ''}"
            places = self._quoted([self.text.count("\n", 0, start) for start in starts[:_PLACES_SHOWN]])
            fix = "add the lines around it, so that it matches once"
            raise Refusal(f"{label}: `old` matches {count} places in {self._file}; {fix}:{places}")
        else:
            raise Refusal(f"{label}: `old` matches nowhere in {self._file}; copy it exactly from the file")

    def _quoted(self, indexes: list[int]) -> str:
        lines = self.text.split("\n")
        quoted = ""
        for index in indexes:
            shown = lines[index][:_LINE_CHARACTERS] if lines[index] in self._saved_lines else "(from an earlier edit)"
            quoted += f"\n{self._file}:{index + 1}: {shown}"
        return quoted


def _occurrences(text: str, old: str) -> list[int]:
    """Overlapping ones count, since either could be meant."""
    starts: list[int] = []
    while len(starts) < _MATCHES_COUNTED and (start := text.find(old, starts[-1] + 1 if starts else 0)) >= 0:
        starts.append(start)
    return starts
