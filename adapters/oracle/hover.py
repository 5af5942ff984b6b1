"""The type and documentation of what stands at a position."""

import re
from collections.abc import Mapping

from msgspec import Struct

from rust_ai_native.adapters.oracle.analyzer import consult_file, outcome
from rust_ai_native.adapters.oracle.answers import TypeAnswer, TypeArgs
from rust_ai_native.adapters.oracle.subject import Subject
from rust_ai_native.lsp.messages import Hover
from rust_ai_native.supervisor.tools.call import Call

_FENCE = re.compile(r"\s*```\w*\n(.*?)\n?```[ \t]*(?:\n|\Z)", re.DOTALL)


class Card(Struct, frozen=True):
    """A hover, taken apart."""

    heads: list[str]
    """The fences that open it: the path of the item's parent, if it has one, then its signature."""
    rest: str


async def type_at(call: Call, args: TypeArgs, overlays: Mapping[str, str]) -> TypeAnswer:
    async def ask(subject: Subject, line: int, character: int) -> TypeAnswer:
        card = card_of(await subject.ask("textDocument/hover", line, character, Hover | None))
        prose = "\n".join(row for row in card.rest.split("\n") if row.strip() not in ("", "---"))
        display, documentation = ("\n".join(card.heads), prose) if card.heads else (prose, "")
        if not display:
            await subject.require_analysed(line, character)
        found = "the type at" if display else "nothing with a type stands at"
        verdict = f"{found} {subject.file}:{line}:{character}"
        gap = None
        if "{unknown}" in display:
            gap = await subject.failed_macro() or "rust-analyzer cannot infer what it shows as `{unknown}`"
        return TypeAnswer(display=display, documentation=documentation, **outcome(subject.analyzer, verdict, gap))

    return await consult_file(call, args.file, args.content, args.position, overlays, ask)


def card_of(hover: Hover | None) -> Card:
    """A fence after the first prose or rule is an example in the documentation."""
    markdown, heads, at = hover.contents.value if hover else "", [], 0
    while fence := _FENCE.match(markdown, at):
        heads.append(fence[1])
        at = fence.end()
    return Card(heads, markdown[at:])
