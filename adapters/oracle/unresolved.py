"""Paths that lead nowhere. The analyzer has no diagnostic for most of them, but it highlights them as unresolved."""

from collections.abc import Iterator

from rust_ai_native.adapters.oracle.subject import Subject
from rust_ai_native.adapters.source.index import parse
from rust_ai_native.adapters.source.syntax import ancestors, token_at
from rust_ai_native.lsp.messages import Position, Problem, Range, SemanticTokens

_UNRESOLVED = "unresolvedReference"
_HOLD_NAMES = ("namespace", "keyword")
"""After a module, `crate`, `self` or `super`, a name either exists or does not. After a type it takes inference."""
_LEFT_TO_MACROS = ("token_tree", "attribute", "line_comment", "block_comment", "ERROR")
_ERROR = 1


async def unresolved_paths(subject: Subject, known: list[Problem]) -> list[Problem]:
    """Those outside the `known` errors and disabled code."""
    analyzer, text = subject.analyzer, subject.text
    kinds = (await analyzer.greeted()).capabilities.semantic_tokens_provider.legend.token_types
    # A macro that failed may have been meant to define the name, and a file in no crate resolves nothing.
    if _UNRESOLVED not in kinds or any("macro" in str(each.code) for each in known) or not await subject.parent():
        return []
    params = {"textDocument": {"uri": subject.path.as_uri()}}
    tokens: SemanticTokens | None = await analyzer.ask(
        "textDocument/semanticTokens/full", params, SemanticTokens | None
    )
    covered = [each.range for each in known if each.severity == _ERROR or each.code == "inactive-code"]
    tree = parse(text.content.encode()).root_node
    found = []
    kind_ending_at: dict[Position, str] = {}
    for span, kind in _decoded(tokens.data if tokens else [], kinds):
        kind_ending_at[span.end] = kind
        if kind != _UNRESOLVED or any(each.start <= span.start < each.end for each in covered):
            continue
        (line, start), (_, end) = text.ours(span.start), text.ours(span.end)
        before, name = text.line(line)[:start], text.line(line)[start:end]
        token = token_at(tree, line - 1, before)
        if token is None or any(node.type in _LEFT_TO_MACROS for node in ancestors(token)):
            continue
        if before.endswith("::"):
            is_certain = kind_ending_at.get(text.theirs(line, start - len("::"))) in _HOLD_NAMES
        else:
            is_type = token.type == "type_identifier" and token.parent and token.parent.type != "type_binding"
            is_certain = bool(is_type) or text.line(line).startswith("::", end) and not before.endswith(".")
        if is_certain:
            found.append(Problem(span, f"cannot find `{name}`", _ERROR, "unresolved-path"))
    return found


def _decoded(data: list[int], kinds: list[str]) -> Iterator[tuple[Range, str]]:
    line = start = 0
    for index in range(0, len(data) - 4, 5):
        lines_on, units_on, length, kind, _ = data[index : index + 5]
        line, start = line + lines_on, units_on if lines_on else start + units_on
        yield Range(Position(line, start), Position(line, start + length)), kinds[kind]
