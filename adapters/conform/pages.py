"""Each rule's explanation, for agents and for the manual."""

from rust_ai_native.adapters.conform.rules import RULES

_INTRODUCTION = """\
# Rules

The 15 rules of `conform_check`. [Chapter 8](8-discipline.md) introduces them, and [settings](settings.md#conformtoml)
has their keys. A finding's fingerprint is `RULE|FILE|KEY`.

This page is made from the rules' docstrings: `python scripts/rule_reference.py > docs/rules.md`.
"""


def explain(name: str) -> str | None:
    """A rule's page in Markdown, or `None` if there is no such rule."""
    rule = RULES.get(name)
    return f"## {rule.name}\n\n{rule.doc}\n" if rule else None


def rules_page() -> str:
    return "\n".join([_INTRODUCTION, *filter(None, map(explain, RULES))])
