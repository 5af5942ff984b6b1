"""Telling an agent what its last edit broke, and what of it could not be checked.

A server that works ahead is asked, and if its answer is late, a later call of the agent's collects it. With no such
server, the hook checks by itself.
"""

import os
import time
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from rust_ai_native.adapters.authorship.contents import is_stand_in
from rust_ai_native.adapters.authorship.looks import Change
from rust_ai_native.adapters.hosts.hooks.agents import run_in
from rust_ai_native.adapters.hosts.hooks.events import HookAnswer, HookEvent
from rust_ai_native.adapters.hosts.hooks.mailbox import HOLD_SECS, Answer, Mailbox, Question, has_server, mailbox_of
from rust_ai_native.adapters.hosts.hooks.places import Places, projects_in
from rust_ai_native.adapters.project.configuration import MANIFEST
from rust_ai_native.supervisor.quantities import some_of
from rust_ai_native.supervisor.runs.fitting import take_lines
from rust_ai_native.supervisor.text import decoded

_PROBLEM_BYTES = 7000
_ASIDE_BYTES = 1500
_POLL_SECS = 0.01
_STILL_COMPILING = "the edit is still compiling; any errors follow a later call"

_Contents = dict[bytes, bytes | None]
"""As in a `Question`."""


def after_call(
    event: HookEvent, places: Places, claimed: dict[Path, list[Change]], seconds: float, began: float
) -> Iterator[HookAnswer]:
    """Most commands edit no Rust, and then nothing is built. The hook `began` at that time of the monotonic clock."""
    edited = _contents_before(event, claimed)
    for root in dict.fromkeys([*edited, *places.everywhere]):
        mailbox, before = mailbox_of(root, event.session_id, event.agent_id), edited.get(root, {})
        if before and root in places.everywhere and has_server(root):
            yield _ask_server(root, mailbox, before, began + HOLD_SECS)
        elif question := mailbox.question():
            answer = mailbox.answer_to(question)
            if answer and answer.is_final and not before:
                mailbox.empty()
                yield _told(root, question.before, answer)
            elif not has_server(root):
                mailbox.empty()
                yield _check_here(root, before | question.before, seconds)
        elif before:
            yield _check_here(root, before, seconds)


def _contents_before(event: HookEvent, claimed: dict[Path, list[Change]]) -> dict[Path, _Contents]:
    edited: dict[Path, _Contents] = defaultdict(dict)
    for project, changes in claimed.items():
        for change in changes:
            path = Path(os.fsdecode(change.path))
            if (path.suffix == ".rs" or path.name == MANIFEST) and not is_stand_in(change.old):
                # A file that was edited by name is checked in its own workspace, which may lie inside the project.
                roots = projects_in(path.parent) if event.file_edit else [project]
                for root in filter(path.is_relative_to, roots):
                    edited[root].setdefault(os.fsencode(path.relative_to(root)), change.old)
    return edited


def _ask_server(root: Path, mailbox: Mailbox, before: _Contents, give_up_at: float) -> HookAnswer:
    """An earlier edit is asked about again unless it is known to be fine, since this one may have mended it."""
    last, own = mailbox.question(), before
    late = mailbox.answer_to(last) if last else None
    if last and not (late and late.is_final and not late.problems and not late.unchecked):
        before = before | last.before
    question = Question(time.time_ns(), before)
    mailbox.ask(question)
    while not (answer := mailbox.answer_to(question)) and time.monotonic() < give_up_at:
        time.sleep(_POLL_SECS)
    if answer and answer.is_final:
        mailbox.empty()
        return _told(root, before, answer)
    if last and late and (late.problems or late.unchecked):
        mailbox.ask(Question(time.time_ns(), own))  # What is told now is not to be told again.
        told = _told(root, last.before, replace(late, unchecked=[*late.unchecked, _STILL_COMPILING]))
        return replace(told, problems=told.problems and f"{told.problems}\n[that was before your last edit]")
    return _told(root, before, Answer(question.asked_at, unchecked=[_STILL_COMPILING]))


def _check_here(root: Path, before: _Contents, seconds: float) -> HookAnswer:
    from rust_ai_native.adapters.hosts.hooks.new_problems import find_new_problems

    old = {os.fsdecode(file): decoded(content or b"") for file, content in before.items()}
    problems, unchecked = run_in(root, partial(find_new_problems, old=old, seconds=seconds))
    return _told(root, before, Answer(0, problems=problems, unchecked=unchecked))


def _told(root: Path, before: _Contents, answer: Answer) -> HookAnswer:
    aside = "\n".join(take_lines([f"{root}: not checked: {reason}" for reason in answer.unchecked], _ASIDE_BYTES)[0])
    if not answer.problems:
        return HookAnswer(aside=aside)
    shown, left = take_lines(answer.problems, _PROBLEM_BYTES)
    files = some_of([os.fsdecode(file) for file in before])
    lines = [f"The edit of {files} caused {len(answer.problems)} new problem(s):", *shown]
    if left:
        lines.append(f"[{left} more left out; the floor lists all]")
    return HookAnswer(problems="\n".join(lines), aside=aside)
