"""Making a draft from a file's text and replacements in it. No I/O.

A refusal quotes the saved text only, since nothing that was submitted may reach a log.
"""

import heapq
from difflib import SequenceMatcher

from rust_ai_native.supervisor.errors import Refusal

_PLACES_SHOWN = 3
_MATCHES_COUNTED = 100
_LINES_COMPARED = 50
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
            nearest = self._quoted(_nearest_lines(self.text, old))
            places = f"; the nearest places are:{nearest}" if nearest else ""
            raise Refusal(f"{label}: `old` matches nowhere in {self._file}; copy it exactly from the file{places}")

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


def _nearest_lines(text: str, old: str) -> list[int]:
    """The lines most like the first line of `old` that the text lacks, counted from 0."""
    wanted = [line for line in old.split("\n") if line.strip()] or [old]
    sought = next((line for line in wanted if line not in text), max(wanted, key=len))
    sought = sought.strip()[:_LINE_CHARACTERS]
    lines = [line.strip()[: 2 * _LINE_CHARACTERS] for line in text.split("\n")]
    # A real comparison is slow, so it is kept for the lines that share the most triples of characters.
    triples = {sought[start : start + 3] for start in range(max(len(sought) - 2, 1))}
    shared = {index: sum(triple in line for triple in triples) for index, line in enumerate(lines) if line}
    likely = heapq.nlargest(_LINES_COMPARED, shared, key=shared.__getitem__)
    likeness = {index: SequenceMatcher(None, sought, lines[index], autojunk=False).ratio() for index in likely}
    best = heapq.nlargest(_PLACES_SHOWN, likeness, key=likeness.__getitem__)
    return [index for index in best if likeness[index] >= 0.75 * likeness[best[0]]]
