"""JSON Type Definition files: the schema and each of its definitions are items, tagged by `metadata.spec`."""

import json
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from rust_ai_native.adapters.source.tags.facts import FileTags, Remark, Tag, TaggedItem
from rust_ai_native.adapters.source.tags.uri import VERBS

# One JSON token: a string, a sign, or a bare word or number.
_STRUCTURE = re.compile(r'"(?:[^"\\]++|\\.)*+"|[][{}:,]|[^][{}:,"\s]++')


def parse_schema(text: str) -> FileTags:
    found = FileTags()
    try:
        schema = msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError) as error:
        found.warnings.append(Remark("invalid-schema-json", 0, f"JTD schema does not parse as JSON: {error}"))
        return found
    if not isinstance(schema, dict):
        found.warnings.append(Remark("schema-not-object", 0, "a JTD schema's root must be a JSON object"))
        return found
    first_line = text.count("\n", 0, text.find("{")) + 1
    last_line = text.count("\n", 0, text.rfind("}")) + 1
    _add_item(found, schema, "", "schema", first_line, last_line)
    if isinstance(definitions := schema.get("definitions"), dict):
        spans: dict[str, tuple[int, int]] = {}
        for key, span in _definition_spans(text):
            spans.setdefault(key, span)  # A key that is repeated keeps its first lines.
        for key, definition in definitions.items():
            _add_item(found, definition, f"::{key}", "schema-def", *spans[key])
    return found


def _add_item(found: FileTags, unit: Any, path: str, kind: str, line: int, end_line: int) -> None:
    tags = []
    for verb, uri in _object_at(_object_at(unit, "metadata"), "spec").items():
        if not isinstance(uri, str):
            message = f"`metadata.spec.{verb}` gives no edge; write one URI, as a string"
            found.notes.append(Remark("unread-tag", line, message))
        elif verb in VERBS:
            tags.append(Tag(verb, uri, line=line))
        else:
            message = f"`metadata.spec` verb `{verb}` is not in the closed set {{{', '.join(VERBS)}}}"
            found.warnings.append(Remark("unknown-schema-verb", line, message))
    found.items.append(TaggedItem(path, kind, line, end_line, None, tags))


def _object_at(value: Any, key: str) -> dict[str, Any]:
    member = value.get(key) if isinstance(value, dict) else None
    return member if isinstance(member, dict) else {}


def _definition_spans(text: str) -> Iterator[tuple[str, tuple[int, int]]]:
    """Each key of the root's `definitions`, from its line to its value's last. No JSON library reports lines."""
    depth, at, line = 0, 0, 1
    previous, previous_line = "", 1
    in_definitions = False
    opened: tuple[str, int] | None = None
    for token in _STRUCTURE.finditer(text):
        sign = token[0]
        line += text.count("\n", at, token.start())
        at = token.start()
        if sign == ":" and depth == 1:
            in_definitions = json.loads(previous) == "definitions"
        elif sign == ":" and depth == 2 and in_definitions:
            opened = json.loads(previous), previous_line
        elif sign in ",}" and depth == 2 and opened:
            yield opened[0], (opened[1], previous_line)
            opened = None
        depth += (sign in "{[") - (sign in "}]")
        previous, previous_line = sign, line
