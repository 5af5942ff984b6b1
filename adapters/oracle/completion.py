"""The names that can be written at a position, best first."""

import re
from collections.abc import Mapping

from rust_ai_native.adapters.oracle.analyzer import consult_file, outcome
from rust_ai_native.adapters.oracle.answers import CompleteAnswer, CompleteArgs, CompletionEntry
from rust_ai_native.adapters.oracle.subject import Subject
from rust_ai_native.lsp.messages import Completion, Completions
from rust_ai_native.supervisor.tools.call import Call

_PANICKING = ("unwrap", "expect")
_WHY_UNSAFE = (
    "the conform gate flags it here: return the error, put the invariant in a type, "
    'or write `// @spec(deviates = "spec://PROJECT/DOC#ANCHOR", reason = "...")` above it'
)
_CALL_MARK = re.compile(r"(?<=[\w!])(?:\(…?\)| ?\{…\}|\[…\])$")


async def complete(call: Call, args: CompleteArgs, overlays: Mapping[str, str]) -> CompleteAnswer:
    async def ask(subject: Subject, line: int, character: int) -> CompleteAnswer:
        entries = await entries_at(subject, line, character)
        typed = _word_before(subject.text.line(line), character).lower()
        if args.prefix is not None:
            entries = [entry for entry in entries if entry.name.startswith(args.prefix)]
        else:
            entries = [entry for entry in entries if typed in entry.name.lower()]
        entries.sort(key=lambda entry: not entry.name.lower().startswith(typed))
        kept = entries[: max(args.max, 1)]
        if not kept:
            await subject.require_analysed(line, character)
        await flag_panics(call, kept, subject, line)
        verdict = f"{counted(len(kept), len(entries))} completion(s) at {subject.file}:{line}:{character}"
        return CompleteAnswer(entries=kept, **outcome(subject.analyzer, verdict))

    answer = await consult_file(call, args.file, args.content, args.position, overlays, ask)
    if answer.degraded:
        call.say(answer.verdict)  # The command line's bare array has no room for it.
    return answer


async def entries_at(subject: Subject, line: int, character: int) -> list[CompletionEntry]:
    """In the order of the analyzer's relevance, then by name. It sends them unsorted."""
    found: Completions | None = await subject.ask("textDocument/completion", line, character, Completions | None)
    items = sorted(found.items if found else (), key=lambda item: (item.sort_text, item.label))
    return [CompletionEntry(name_of(item), item.kind, item.detail or item.label_details.description) for item in items]


def name_of(item: Completion) -> str:
    return _CALL_MARK.sub("", item.label)


async def flag_panics(call: Call, entries: list[CompletionEntry], subject: Subject, line: int) -> None:
    if not (panicking := [entry for entry in entries if entry.name in _PANICKING]):
        return
    from rust_ai_native.adapters.conform.drafts import flags_unwrap

    if await call.in_thread(flags_unwrap, call, subject.file, line, subject.text.content):
        for entry in panicking:
            entry.unsafe, entry.reason = True, _WHY_UNSAFE


def counted(shown: int, total: int) -> str:
    return str(total) if shown == total else f"the first {shown} of {total}"


def _word_before(line: str, character: int) -> str:
    backwards = re.match(r"\w*", line[:character][::-1])
    return backwards[0][::-1] if backwards else ""
