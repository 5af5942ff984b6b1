"""A result in its two forms, text and structure, each whole or else fitted to the budget."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from rust_ai_native.supervisor import NAME
from rust_ai_native.supervisor.runs.fitting import (
    Fields,
    Omitted,
    drop_entries,
    fit_fields,
    json_size,
    size_of,
    with_omitted,
)
from rust_ai_native.supervisor.tools.journal import Journal
from rust_ai_native.supervisor.tools.results import JsonResult, Result

RUN_URI = f"{NAME}://runs/"
_ROOT_BYTES = 200
"""Kept free for the root and the steps' headers."""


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
    remarks = journal.remarks if journal else []
    fields = _checked_fields(result) | {"root": _printable(str(root))}
    fields |= {"remarks": _mapped(remarks)} if remarks else {}
    fields |= _log_fields(journal, log(False))
    dropped = Omitted()
    if budget and (brevity := result.brevity()):
        fields, dropped = drop_entries(fields, brevity.bytes, brevity.least)
        result = replace(result, **{name: getattr(result, name)[: len(fields[name])] for name in brevity.least})

    is_json = isinstance(result, JsonResult)
    text = "" if is_json else _whole_text(result, journal, fields, dropped, budget)
    if text is None or (budget and json_size(with_omitted(fields, dropped)) > budget):
        fields |= _log_fields(journal, log(True))
    if text is None:
        text = _fitted_text(result, journal, fields, dropped, budget)
    if budget:
        fields = with_omitted(*fit_fields(fields, budget, dropped, result.complete_lists))
    return Report(msgspec.json.encode(fields).decode() if is_json else _printable(text), _without_nulls(fields))


def shows_output(result: Result, journal: Journal) -> bool:
    """Whether the children's output follows the report. Where it does not, the first errors stand in for it."""
    brevity = result.brevity()
    if journal.brief or brevity is None or not brevity.bytes:
        return not journal.brief
    return size_of("\n".join([result.verdict, *result.details()])) + journal.size() + _ROOT_BYTES <= brevity.bytes


def _log_fields(journal: Journal | None, stored: Path | None) -> Fields:
    if not journal or not stored:
        return {}
    return {"run": journal.id, "log": _printable(str(stored)), "log_uri": RUN_URI + journal.id}


def _whole_text(result: Result, journal: Journal | None, fields: Fields, dropped: Omitted, budget: int) -> str | None:
    """`None` if it does not fit."""
    lines = _report_lines(result)
    if result.answer() is None:
        has_output = journal is not None and shows_output(result, journal)
        lines += fields.get("remarks", [])
        lines += result.excerpts() if journal and not has_output else []
        lines.append(f"root: {fields['root']}")
        if dropped:
            lines.append(_closing_line(_counts(dropped), fields))
        elif "log" in fields and not has_output and result.status != "green":
            lines.append(f"log: {fields['log']}")
        if journal and has_output and journal.size():
            if budget and journal.size() > budget:
                return None
            lines.append(b"".join(journal.transcript()).decode(errors="replace"))
    text = "\n".join(lines)
    return None if budget and size_of(text) > budget else text


def _fitted_text(result: Result, journal: Journal | None, fields: Fields, dropped: Omitted, budget: int) -> str:
    first, *report = _report_lines(result)
    parts = {"verdict": first, "errors": [*result.excerpts()], "report": report, "remarks": fields.get("remarks", [])}
    output_bytes = journal.size() if journal and result.answer() is None else 0
    output = [f"{output_bytes} bytes of output"] if output_bytes else []
    root = f"root: {fields['root']}"
    # The text takes less than the same parts and counts do as JSON.
    room = budget - size_of(root) - size_of(_closing_line(output, fields, has_pages=bool(output)))
    parts, omitted = fit_fields(_mapped(parts), room, dropped)
    closing = _closing_line(_counts(omitted) + output, fields, has_pages=bool(output))
    return "\n".join([parts["verdict"], *parts["report"], *parts["remarks"], *parts["errors"], root, closing])


def _report_lines(result: Result) -> list[str]:
    answer = result.answer()
    if answer is None:
        return [result.verdict, *result.details()]
    return answer.split("\n") if result.status == "green" else [result.verdict, *answer.split("\n")]


def _counts(omitted: Omitted) -> list[str]:
    return [f"{count} {unit} of {name}" for (name, unit), count in omitted.items()]


def _closing_line(counts: list[str], fields: Fields, *, has_pages: bool = False) -> str:
    where = "Ask for less, or start the server with a larger --report-bytes."
    if "log" in fields:
        where = f"The complete log is {fields['log']} (resource {fields['log_uri']})."
        where += f' To page through it, repeat the call with run="{fields["run"]}" and offset=0.' if has_pages else ""
    return f"[Left out: {', '.join(counts)}. {where}]"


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
