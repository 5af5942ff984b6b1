"""What the conform gate would say of drafts once they are saved."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from rust_ai_native.adapters.oracle.validation.results import ConformFinding
from rust_ai_native.supervisor.tools.call import Call


class Enrichment(Struct, frozen=True):
    facts: list[dict[str, Any]]
    findings: list[ConformFinding]
    advice: list[str]
    has_policy: bool
    not_checked: list[str] = []


def enrich(call: Call, texts: Mapping[str, str], overlays: Mapping[str, str]) -> Enrichment:
    """The first file's facts, and the findings in each of `texts`. Blocks."""
    from rust_ai_native.adapters.conform.drafts import judge
    from rust_ai_native.adapters.conform.policy import policy_of
    from rust_ai_native.adapters.conform.unscanned import unscanned_members

    first = next(iter(texts))
    judged = judge(call, {**texts, **overlays})
    if policy_of(call).defaulted:
        return Enrichment(judged[first].facts, [], [], has_policy=False)
    findings = [
        ConformFinding(each.rule, each.message, each.line, each.baselined, None if file == first else file)
        for file in texts
        for each in judged[file].findings
    ]
    advice = list(dict.fromkeys(text for file in texts for text in judged[file].advice))
    return Enrichment(
        judged[first].facts, findings, advice, has_policy=True, not_checked=unscanned_members(call, list(texts))
    )
