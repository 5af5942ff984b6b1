"""A result in its two forms, text and structure, each whole or else fitted to the budget."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from rust_ai_native.supervisor import NAME
from rust_ai_native.supervisor.runs.fitting import cut_middle, fit_fields, leave_room, size_of, take_lines
from rust_ai_native.supervisor.tools.journal import Journal
from rust_ai_native.supervisor.tools.results import JsonResult, Result

RUN_URI = f"{NAME}://runs/"


class Report(Struct, frozen=True):
    text: str
    structure: dict[str, Any]


def render(
    result: Result,
    root: Path,
    journal: Journal | None = None,
    *,
    budget: int = 0,
    log: Callable[[bool], Path | None] = lambda needed: None,
) -> Report:
    """`budget` 0 is unlimited. `log(needed)` gives the stored log, making one if the report must be cut."""
    limit = budget or math.inf
    fields = _checked_fields(result) | {"root": _printable(str(root))}
    remarks = journal.remarks if journal else []
    if remarks:
        fields["remarks"] = remarks
    answer = result.answer()
    lines = [result.verdict, *result.details(), *remarks, f"root: {root}"] if answer is None else answer.split("\n")
    if answer is not None and result.status != "green":
        lines.insert(0, result.verdict)
    narrated = journal if answer is None and journal and not journal.brief else None
    is_json = isinstance(result, JsonResult)
    # Without the children's output, the first errors stand in for it.
    excerpts = list(result.excerpts()) if answer is None and journal and journal.brief else []
    text_fits = is_json or size_of("\n".join([*lines, *excerpts])) + (narrated.size() if narrated else 0) + 300 < limit
    stored = log(not text_fits or len(msgspec.json.encode(fields)) > limit)
    if journal and stored:
        fields |= {"run": journal.id, "log": _printable(str(stored)), "log_uri": RUN_URI + journal.id}
    if budget:
        fields = fit_fields(fields, budget)
    if is_json:
        text = msgspec.json.encode(fields).decode()
    elif text_fits:
        lines[-1:-1] = excerpts
        lines += [f"log: {stored}"] if stored and journal and journal.brief and result.status != "green" else []
        transcript = b"".join(narrated.transcript()).decode(errors="replace") if narrated else ""
        text = "\n".join([*lines, transcript] if transcript else lines)
    else:
        text = _fitted_text(lines, list(result.excerpts()), narrated, fields, budget)
    if budget and not is_json:
        text = cut_middle(text, budget)  # Bytes of a child's output that are not UTF-8 grow as they are replaced.
    return Report(_printable(text), _without_nulls(fields))


def _fitted_text(lines: list[str], excerpts: list[str], journal: Journal | None, fields: Any, budget: int) -> str:
    where = (
        f"The complete log is {fields['log']} (resource {fields['log_uri']})."
        if "log" in fields
        else "Ask for less, or start the server with a larger --report-bytes."
    )
    if "log" in fields and journal and journal.size():
        where += f' To page through it, repeat the call with run="{fields["run"]}" and offset=0.'
    verdict = cut_middle(lines[0], budget // 2)
    room = budget - size_of(verdict) - size_of(where) - size_of(fields["root"]) - 150
    wanted = sum(size_of(excerpt) + 1 for excerpt in excerpts)
    kept, lines_left = take_lines(lines[1:], room - min(wanted, room * 2 // 3))
    room -= sum(size_of(line) + 1 for line in kept)
    shown, errors_left = take_lines(leave_room(excerpts, room), room)
    counts = [(lines_left, "report line(s)"), (errors_left, "error(s)"), (journal and journal.size(), "output bytes")]
    left_out = ", ".join(f"{count} {unit}" for count, unit in counts if count) or "the middle of a long line"
    root = [f"root: {fields['root']}"] if lines_left else []
    return "\n".join([verdict, *kept, *root, *shown, f"[Left out: {left_out}. {where}]"])


def _checked_fields(result: Result) -> dict[str, Any]:
    """Encoding checks no types, so a result that breaks its own schema raises here and is never sent."""
    fields: dict[str, Any] = msgspec.to_builtins(result)
    try:
        encoded = msgspec.json.encode(fields)
    except UnicodeEncodeError:
        fields = _mapped(fields)
        encoded = msgspec.json.encode(fields)
    msgspec.json.decode(encoded, type=type(result))
    return msgspec.json.decode(encoded, type=dict[str, Any])


def _printable(text: str) -> str:
    """A file name that is not UTF-8 leaves lone surrogates in a string, and JSON parsers reject those."""
    return text.encode(errors="replace").decode()


def _mapped(value: Any) -> Any:
    if isinstance(value, dict):
        return {_printable(name): _mapped(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_mapped(each) for each in value]
    return _printable(value) if isinstance(value, str) else value


def _without_nulls(value: Any) -> Any:
    """Our schemas have no nullable types, which some hosts reject: an absent value is left out."""
    if isinstance(value, dict):
        return {name: _without_nulls(each) for name, each in value.items() if each is not None}
    return [_without_nulls(each) for each in value] if isinstance(value, list) else value
