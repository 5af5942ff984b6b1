"""What a saved edit broke: the project as it is, against the project with the file's old text as a draft."""

import re
from collections import Counter
from collections.abc import Callable, Hashable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from rust_ai_native.adapters.cargo.build import Unloadable
from rust_ai_native.adapters.cargo.messages import Diagnostic
from rust_ai_native.adapters.conform.baseline import load_baseline
from rust_ai_native.adapters.conform.findings import Finding, findings_of
from rust_ai_native.adapters.conform.policy import load_policy
from rust_ai_native.adapters.conform.project import Project
from rust_ai_native.adapters.oracle.spelling import Spelling
from rust_ai_native.adapters.oracle.validation.drafts import Drafts
from rust_ai_native.adapters.oracle.validation.rustc import check_declared
from rust_ai_native.adapters.project import git
from rust_ai_native.adapters.project.paths import CONFORM_BASELINE
from rust_ai_native.adapters.shadow.session import last_seen, open_shadow
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.runs.lifetime import supervise
from rust_ai_native.supervisor.text import normalised
from rust_ai_native.supervisor.tools.call import Call, Services
from rust_ai_native.supervisor.tools.fields import Place
from rust_ai_native.supervisor.tools.journal import Journal

T = TypeVar("T")


def news_of_edit(root: Path, file: str, before: str | None) -> list[str]:
    """One text for each new error and finding."""

    async def main(services: Services) -> list[str]:
        call = Call(Place(root, confined=False), services, Journal("hook"))
        old = await _recalled(call, file) if before is None else before
        return [*await _new_errors(call, file, old), *await call.in_thread(_new_findings, call, file, old)]

    if (news := supervise(main)) is None:
        raise Refusal(f"interrupted by a signal, so `{file}` was not checked")
    return news


async def _recalled(call: Call, file: str) -> str:
    """The latest earlier text that we know of. With none, the whole file is new."""
    if (seen := last_seen(call.root, call.root / file)) is not None:
        return seen.decode(errors="replace")
    with suppress(Refusal):
        return await git.text_at(call, "HEAD", file) or ""
    return ""


async def _new_errors(call: Call, file: str, old: str) -> list[str]:
    try:
        async with open_shadow(call) as shadow:
            now, declared = await check_declared(call, shadow, Drafts({file: None}))
            if now.passed:
                return []
            then: list[Diagnostic] = []
            with suppress(Unloadable):
                then = (await shadow.check(declared | {file: old})).errors
    except Unloadable as error:
        if file.endswith(".rs"):
            raise Refusal(f"`{file}` was not checked: {error}") from None
        return [str(error)]

    def kind(error: Diagnostic) -> Hashable:
        return error.file, error.code, error.gist, error.source

    def line(error: Diagnostic) -> Hashable:
        return kind(error), error.source_line.strip()

    spelling = Spelling(call.root, now.tree.workspace)
    return ["\n".join(spelling.of(each).lines()) for each in _unmatched(now.errors, then, line, kind)]


def _new_findings(call: Call, file: str, old: str) -> list[str]:
    policy = load_policy(call.root)
    if policy.defaulted or not file.endswith(".rs"):
        return []
    frozen = set(load_baseline(call.root / CONFORM_BASELINE))

    def live(drafts: dict[str, bytes]) -> list[tuple[Finding, bytes]]:
        project = Project(call, policy, drafts)
        project.judged = project.files  # Removing a test, say, causes a finding in another file.
        lines = dict(enumerate((drafts.get(file) or project.source(file)).split(b"\n"), 1))
        found = [each for each in findings_of(project) if each.is_live and each.fingerprint not in frozen]
        return [(each, lines.get(each.line, b"").strip() if each.file == file else b"") for each in found]

    def kind(pair: tuple[Finding, bytes]) -> Hashable:
        return pair[0].file, pair[0].rule, re.sub(r"\b\d+\b", "", pair[0].message)

    now = live({})
    then = live({file: normalised(old.encode())}) if now else []
    fresh = _unmatched(now, then, lambda pair: (kind(pair), pair[1]), kind)
    return [f"finding {each.file}:{each.line} {each.rule} — {each.message}" for each, _ in fresh]


def _unmatched(now: list[T], then: list[T], *keys: Callable[[T], Hashable]) -> list[T]:
    """Those of `now` that pair off with none of `then`, by the strictest key first. Lines move, so no key has one."""
    for key in keys:
        shared = Counter(map(key, now)) & Counter(map(key, then))
        now, then = _without(now, shared.copy(), key), _without(then, shared, key)
    return now


def _without(items: list[T], counts: Counter[Hashable], key: Callable[[T], Hashable]) -> list[T]:
    left = []
    for item in items:
        counts[key(item)] -= 1
        if counts[key(item)] < 0:
            left.append(item)
    return left
