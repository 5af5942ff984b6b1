"""What a saved edit broke: the project as it is, against the project with the file's old text as a draft."""

import re
from collections import Counter
from collections.abc import Awaitable, Callable, Hashable, Iterable, Mapping
from contextlib import suppress
from typing import TypeVar

import trio

from rust_ai_native.adapters.cargo.build import Unloadable
from rust_ai_native.adapters.cargo.messages import Diagnostic
from rust_ai_native.adapters.conform.acceptance import accept, newness_of_lines
from rust_ai_native.adapters.conform.baseline import load_baseline
from rust_ai_native.adapters.conform.findings import Finding, findings_of
from rust_ai_native.adapters.conform.policy import policy_of
from rust_ai_native.adapters.conform.project import Project
from rust_ai_native.adapters.oracle.spelling import Spelling
from rust_ai_native.adapters.oracle.validation.drafts import Drafts
from rust_ai_native.adapters.oracle.validation.probes import Probes
from rust_ai_native.adapters.oracle.validation.rustc import check_declared
from rust_ai_native.adapters.project.paths import CONFORM_BASELINE, SPECMAP_INDEX
from rust_ai_native.adapters.shadow.session import open_shadow
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.text import normalised
from rust_ai_native.supervisor.tools.call import Call

T = TypeVar("T")
_Found = tuple[list[str], list[str]]
"""One text for each new problem, and one for each file that was not checked."""
_MOST_PROBED = 5
"""A probe can take a build, and a command such as `git checkout` changes many files."""


async def find_new_problems(
    call: Call, old: Mapping[str, str], seconds: float, new_errors: Callable[[], Awaitable[_Found]] | None = None
) -> _Found:
    """The new errors and findings. `old` has each edited file's old text, and `new_errors` replaces the shadow."""
    try:
        with trio.fail_after(seconds):
            errors, unchecked = await (new_errors() if new_errors else errors_in_shadow(call, old))
    except trio.TooSlowError:
        errors, unchecked = [], [f"the build did not end within {seconds:g} s"]
    except Unloadable as error:
        is_its_doing = not all(file.endswith(".rs") for file in old)
        errors, unchecked = ([str(error)], []) if is_its_doing else ([], [f"cargo cannot load the workspace: {error}"])
    except Refusal as refusal:
        errors, unchecked = [], [str(refusal)]
    return [*errors, *await call.in_thread(_new_findings, call, old)], unchecked


async def errors_in_shadow(call: Call, old: Mapping[str, str]) -> _Found:
    sources = sources_among(call, old)
    async with open_shadow(call) as shadow:
        now, declared = await check_declared(call, shadow, Drafts(dict.fromkeys(sources)))
        new = now.errors
        if new:
            with suppress(Unloadable):
                new = only_new(now.errors, (await shadow.check({**declared, **old})).errors)
        # With new errors the agent has work to do, and learns of the rest after its next edit.
        unchecked = [] if new else await _unchecked(Probes(shadow, call.root, now, declared), sources[:_MOST_PROBED])
    return spelled(call, now.tree.workspace, new), unchecked


def sources_among(call: Call, files: Iterable[str]) -> list[str]:
    return [file for file in files if file.endswith(".rs") and (call.root / file).is_file()]


def spelled(call: Call, workspace_root: str, errors: list[Diagnostic]) -> list[str]:
    spelling = Spelling(call.root, workspace_root)
    return ["\n".join(spelling.of(each).lines()) for each in errors]


def not_compiled(file: str) -> str:
    return f"cargo does not compile {file}: a `cfg` turns it off, or it is in no crate of the workspace"


async def _unchecked(probes: Probes, files: list[str]) -> list[str]:
    left_out = [file for file in files if await probes.is_left_out(file)]
    reasons = list(map(not_compiled, left_out))
    if not probes.outcome.passed:
        first = probes.outcome.errors[0]
        for file in await probes.hidden([file for file in files if file not in left_out]):
            reasons.append(f"rustc did not get to {file}; first fix {first.file}:{first.line} {first.message}")
    return reasons


def only_new(now: list[Diagnostic], then: list[Diagnostic]) -> list[Diagnostic]:
    def kind(error: Diagnostic) -> Hashable:
        return error.file, error.code, error.gist, error.source

    def line(error: Diagnostic) -> Hashable:
        return kind(error), error.source_line.strip()

    return _unmatched(now, then, line, kind)


def _new_findings(call: Call, old: Mapping[str, str]) -> list[str]:
    sources = {file: normalised(text.encode()) for file, text in old.items() if file.endswith(".rs")}
    policy = policy_of(call)
    if policy.defaulted or not sources:
        return []
    listed = load_baseline(call.root / CONFORM_BASELINE)

    def not_accepted(project: Project, before_the_edit: Mapping[str, str]) -> list[Finding]:
        project.judged = project.files  # Removing a test, say, causes a finding in another file.
        return accept(project, findings_of(project), listed, before_the_edit=before_the_edit).new

    def kind(finding: Finding) -> Hashable:
        return finding.file, finding.rule, re.sub(r"\b\d+\b", "", finding.message)

    project = Project(call, policy, {})
    if not (now := not_accepted(project, old)):
        return []
    newness = {file: newness_of_lines(project, file, [old.get(file, "")]) for file in {each.file for each in now}}
    oldest_first = sorted(now, key=lambda each: newness[each.file][each.line])
    fresh = _unmatched(oldest_first, not_accepted(Project(call, policy, sources), {}), kind)
    return [_described(call, each) for each in now if each in fresh]


def _described(call: Call, finding: Finding) -> str:
    outdates_the_index = "// @" in finding.hit.fix and (call.root / SPECMAP_INDEX).exists()
    then = "; after adding a tag, run `tidy`" if outdates_the_index else ""
    return f"finding {finding.file}:{finding.line} {finding.rule} — {finding.message}{then}"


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
