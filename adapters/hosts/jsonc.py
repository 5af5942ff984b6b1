"""Changing or removing one value in JSON that may hold comments and trailing commas, and no other byte."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from rust_ai_native.supervisor.errors import Refusal

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_COMMENT = re.compile(rf"{_STRING}|(//[^\n]*|/\*[\s\S]*?\*/)")
_TRAILING_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*[\]}}])")
_SEPARATORS = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()

Key = str | int


class _Span(NamedTuple):
    """Where a member's key starts, and where its value starts and ends."""

    key: int
    start: int
    end: int


def loads(text: str) -> Any:
    return json.loads(_strict(text))


def with_document(text: str) -> str:
    """A file that holds nothing, or only comments, gets an empty object."""
    return text if _strict(text).strip() else f"{text.rstrip()}\n{{}}\n".lstrip()


def merge(text: str, path: Sequence[Key], value: Any) -> str:
    """`put`, member by member, so that the comments between them stay."""
    present = loads(text)
    try:
        for key in path:
            present = present[key]
    except LookupError:
        return put(text, path, value)
    if isinstance(value, dict) and isinstance(present, dict):
        members: list[tuple[Key, Any]] = list(value.items())
    elif isinstance(value, list) and isinstance(present, list) and len(present) <= len(value):
        members = list(enumerate(value))
    else:
        return put(text, path, value)
    for key, member in members:
        text = merge(text, (*path, key), member)
    return text


def put(text: str, path: Sequence[Key], value: Any) -> str:
    """Set the value at `path`. The objects that lead to it are made; an index past a list's end appends."""
    strict = _strict(text)
    start = len(strict) - len(strict.lstrip())
    end = len(strict.rstrip())
    for depth, key in enumerate(path):
        members = dict(_members(strict, start))
        if key not in members:
            last = max((span.end for span in members.values()), default=None)
            return _add(text, start, end, last, key, _nested(path[depth + 1 :], value))
        _, start, end = members[key]
    if json.loads(strict[start:end]) == value:
        return text
    return text[:start] + _written(value, _indent_at(text, start), _step(text)) + text[end:]


def remove(text: str, path: Sequence[Key]) -> str:
    """Undo `put`: take away the value at `path`, and each container that then holds neither a member nor a comment."""
    strict = _strict(text)
    member = _Span(0, len(strict) - len(strict.lstrip()), len(strict.rstrip()))
    for key in path:
        container = member
        members = dict(_members(strict, container.start))
        member = members[key]
    previous = max((span.end for span in members.values() if span.end < member.end), default=None)
    shorter = _without(text, member, previous)
    inside = shorter[container.start + 1 : container.end - 1 - (len(text) - len(shorter))]
    if inside.strip():
        return shorter
    return remove(text, path[:-1]) if path[:-1] else text[: container.start + 1] + text[container.end - 1 :]


def _without(text: str, member: _Span, previous: int | None) -> str:
    """Its comma goes with it, or else that of the member which ends at `previous`."""
    bare = _blanked(_COMMENT, text)
    before, after = text[: member.key], text[member.end :]
    if bare[member.end :].lstrip().startswith(","):
        comma = bare.index(",", member.end)
        after = text[member.end : comma] + text[comma + 1 :]
    elif previous is not None:
        comma = bare.index(",", previous)
        before = text[:comma] + text[comma + 1 : member.key]
    following = after.lstrip(" \t")
    follows_a_line_comment = _blanked(_COMMENT, f"{before.rstrip()}]").endswith(" ")
    if following[0] == "\n" or (following[0] in "]}" and not follows_a_line_comment):
        return before.rstrip() + after
    return before + following


def _nested(path: Sequence[Key], value: Any) -> Any:
    """The least document that has `value` at `path`."""
    for key in reversed(path):
        value = {key: value} if isinstance(key, str) else [value]
    return value


def _add(text: str, start: int, end: int, last: int | None, key: Key, value: Any) -> str:
    """Add a member before the closing bracket, and so after any comment on the last one."""
    outer, step = _indent_at(text, start), _step(text)
    label = f"{json.dumps(key, ensure_ascii=False)}: " if isinstance(key, str) else ""
    member = f"\n{outer}{step}{label}{_written(value, outer + step, step)}"
    close = len(text[: end - 1].rstrip())
    tail = f"\n{outer}{text[end - 1 :]}" if close == start + 1 else text[close:]
    if last is None:
        return text[:close] + member + tail
    if "," in _blanked(_COMMENT, text[last:close]):
        return f"{text[:close]}{member},{tail}"
    return f"{text[:last]},{text[last:close]}{member}{tail}"


def _members(strict: str, start: int) -> Iterator[tuple[Key, _Span]]:
    """Each key or index of the container at `start`, with the member's place."""
    position, index = start + 1, 0
    while strict[position := _skip(strict, position)] not in "]}":
        key: Key = index
        key_start = position
        if strict[start] == "{":
            key, position = _DECODER.raw_decode(strict, position)
        first = _skip(strict, position)
        position, index = _DECODER.raw_decode(strict, first)[1], index + 1
        yield key, _Span(key_start, first, position)


def _skip(strict: str, position: int) -> int:
    found = _SEPARATORS.match(strict, position)
    assert found
    return found.end()


def _strict(text: str) -> str:
    return _blanked(_TRAILING_COMMA, _blanked(_COMMENT, text))


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    """Offsets and line numbers stay."""
    return pattern.sub(lambda found: re.sub(".", " ", found[0]) if found[1] else found[0], text)


def _written(value: Any, indent: str, step: str) -> str:
    return json.dumps(value, indent=step, ensure_ascii=False).replace("\n", f"\n{indent}")


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _step(text: str) -> str:
    found = re.search(r'^[ \t]+(?=")', text, re.MULTILINE)
    return found[0] if found else "  "


def value_at(document: Any, path: tuple[str, ...], kind: type) -> Any:
    """The value at `path`; an empty one if there is none."""
    for key in path:
        if not isinstance(document, dict):
            raise Refusal(f"what should hold `{key}` is not an object")
        if key not in document:
            return kind()
        document = document[key]
    if not isinstance(document, kind):
        raise Refusal(f"`{'.'.join(path)}` has an unexpected value, {json.dumps(document, default=str)[:40]}")
    return document
