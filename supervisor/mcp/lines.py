"""From bytes to well-formed JSON-RPC messages, or the error that each malformed one gets. No I/O."""

import json
import re
from itertools import accumulate
from typing import Any

from msgspec import Struct

from rust_ai_native.supervisor.tools.decoding import REPEATED

PARSE_ERROR, INVALID_REQUEST, METHOD_NOT_FOUND, INVALID_PARAMS, INTERNAL_ERROR = -32700, -32600, -32601, -32602, -32603

MESSAGE_BYTES = 16 * 1024 * 1024
NESTING = 64
VALUES = 100_000
"""Per message: 16 MiB of `[[],[],...]` would otherwise take half a gigabyte to parse."""

_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_NOT_STRUCTURE = bytes(set(range(256)) - set(b"[]{},"))

Id = str | int


class Fault(Struct, frozen=True):
    code: int
    message: str
    id: Id | None = None


class Response(Struct, frozen=True):
    """The host's answer to a request of ours. An error has no result."""

    id: object
    result: object


Message = dict[str, Any]
_OVERSIZED = Fault(INVALID_REQUEST, f"the message is over the limit of {MESSAGE_BYTES} bytes (16 MiB)")


class Splitter:
    """Cuts input into non-blank lines. One past the limit is refused at once, and the rest of it is dropped."""

    def __init__(self) -> None:
        self._line = bytearray()
        self._dropping = False

    def feed(self, data: bytes) -> list[bytes | Fault]:
        """Empty `data` is the end of input, which also ends a last line."""
        lines: list[bytes | Fault] = []
        for index, piece in enumerate((data or b"\n").split(b"\n")):
            if index:
                if line := bytes(self._line).strip():
                    lines.append(line)
                self._line, self._dropping = bytearray(), False
            if not self._dropping:
                self._line += piece
            if len(self._line) > MESSAGE_BYTES:
                lines.append(Fault(_OVERSIZED.code, _OVERSIZED.message, _leading_id(self._line)))
                self._line, self._dropping = bytearray(), True
        return lines


def parse(line: bytes) -> Message | Response | Fault | list[Message | Response | Fault | None] | None:
    """A request, notification or response, a fault, a batch of those, or `None` for what must get no answer."""
    if excess := _excess(line):
        return Fault(INVALID_REQUEST, excess, _leading_id(line))
    try:
        value = json.loads(line.decode("utf-8-sig"), object_pairs_hook=_mark_repeats, parse_constant=_refuse_constant)
    except ValueError as error:
        return Fault(PARSE_ERROR, f"parse error: {error}")
    return [_classify(each) for each in value] if isinstance(value, list) and value else _classify(value)


def _excess(line: bytes) -> str | None:
    bare, strings = _STRING.subn(b"", line, VALUES + 1)
    structure = bare.translate(None, _NOT_STRUCTURE)
    steps = (1 if byte in b"[{" else -1 if byte in b"]}" else 0 for byte in structure[:VALUES])
    if strings <= VALUES and max(accumulate(steps), default=0) > NESTING:
        return f"the message is nested deeper than the limit of {NESTING} levels"
    if strings > VALUES or len(structure) > VALUES:
        return f"the message is over the limit of {VALUES} values"
    return None


def _leading_id(line: bytes | bytearray) -> Id | None:
    """The id of a message too large to parse, if it comes before `params`, so that its caller need not time out."""
    head = bytes(line[:400]).partition(b'"params"')[0]
    found = re.match(rb'\s*\{[^{\[]*"id"\s*:\s*(-?[1-9]\d{0,17}|0|"[\w .:/-]*")\s*,', head)
    return json.loads(found[1]) if found else None  # type: ignore[no-any-return,unused-ignore]


def _classify(value: object) -> Message | Response | Fault | None:
    if not isinstance(value, dict):
        return Fault(INVALID_REQUEST, "invalid request: a message must be a JSON object")
    if "method" not in value and ("result" in value or "error" in value):
        return Response(value.get("id"), value.get("result"))
    given = value.get("id")
    readable = type(given) is int or (isinstance(given, str) and given.encode(errors="replace").decode() == given)
    id_ = given if readable else None
    if "id" in value and not readable:
        return Fault(INVALID_REQUEST, "invalid request: `id` must be one string or integer")
    if value.get("jsonrpc") != "2.0":
        return Fault(INVALID_REQUEST, 'invalid request: `jsonrpc` must be "2.0"', id_)
    if not isinstance(value.get("method"), str) or value["method"] == REPEATED:
        return Fault(INVALID_REQUEST, "invalid request: `method` must be one string", id_)
    if not isinstance(value.get("params"), dict | None):
        return Fault(INVALID_PARAMS, "invalid params: `params` must be one object", id_) if readable else None
    return value


def _mark_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        members[key] = REPEATED if key in members else value
    return members


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")
