"""The server's answers to the hooks' questions, taken from the work ahead.

The shadow is asked only if that work cannot be done, or if it found errors and does not know the ones from before.
It is also asked if one of those was clippy's own, which hides the errors of dependent crates from clippy alone.
"""

import os
from contextlib import aclosing, suppress
from functools import partial

import trio

from rust_ai_native.adapters.ahead.compiling import FirstBuild
from rust_ai_native.adapters.ahead.events import touched_paths
from rust_ai_native.adapters.ahead.worker import Worker
from rust_ai_native.adapters.cargo.inputs import compiled_for
from rust_ai_native.adapters.cargo.messages import Diagnostic
from rust_ai_native.adapters.gates.stop.engine import is_known_green
from rust_ai_native.adapters.hosts.hooks import new_problems
from rust_ai_native.adapters.hosts.hooks.mailbox import HOLD_SECS, Answer, Mailbox, Question, mailboxes_folder
from rust_ai_native.adapters.project.changes import bare_stamp, digest_of_content
from rust_ai_native.adapters.unchecked.gaps import files_left_out
from rust_ai_native.supervisor.runs.execution import refused
from rust_ai_native.supervisor.text import decoded
from rust_ai_native.supervisor.tools.call import Call


class Answering:
    def __init__(self, call: Call, worker: Worker, deadline_secs: float) -> None:
        self._call = call
        self._worker = worker
        self._deadline_secs = deadline_secs
        self._begun: dict[str, tuple[int, trio.CancelScope]] = {}
        """By mailbox: when its question was asked, and the work on the answer."""

    async def serve(self, since: int) -> None:
        """Questions from before the time `since` were for an earlier server, and are removed."""
        folder = mailboxes_folder(self._call.root)
        async with trio.open_nursery() as nursery:
            while True:
                self._begin_answers(since, nursery)
                async with aclosing(touched_paths([str(folder)], [str(folder)])) as bursts:
                    async for _ in bursts:
                        self._begin_answers(since, nursery)

    def _begin_answers(self, since: int, nursery: trio.Nursery) -> None:
        for name in (file.stem for file in mailboxes_folder(self._call.root).glob("*.question")):
            mailbox = Mailbox(self._call.root, name)
            asked_at, earlier_work = self._begun.get(name, (0, trio.CancelScope()))
            if (question := mailbox.question()) is None or question.asked_at == asked_at:
                continue
            earlier_work.cancel()
            if question.asked_at < since:
                mailbox.empty()
            else:
                self._begun[name] = question.asked_at, trio.CancelScope()
                nursery.start_soon(self._reply, mailbox, question, self._begun[name][1])

    async def _reply(self, mailbox: Mailbox, question: Question, scope: trio.CancelScope) -> None:
        call = self._call.detached("hook")
        before = {os.fsdecode(file): content for file, content in question.before.items()}
        old = {file: decoded(content or b"") for file, content in before.items()}
        with scope, suppress(OSError):
            if self._worker.first_build_secs > HOLD_SECS:
                mailbox.reply(Answer(question.asked_at, is_final=False))
            try:
                errors = partial(self._new_errors, call, before, old)
                problems, unchecked = await new_problems.find_new_problems(call, old, self._deadline_secs, errors)
            except Exception as error:
                problems, unchecked = [], [refused(error).verdict]
            mailbox.reply(Answer(question.asked_at, problems=problems, unchecked=unchecked))

    async def _new_errors(
        self, call: Call, before: dict[str, bytes | None], old: dict[str, str]
    ) -> tuple[list[str], list[str]]:
        build = await self._worker.first_build(max(bare_stamp(call.root / file).changed for file in before))
        earlier = await self._earlier_errors(call, before) if build and build.messages.errors else []
        if build is None or earlier is None or any((each.code or "").startswith("clippy::") for each in earlier):
            return await new_problems.errors_in_shadow(call, old)
        if new := new_problems.only_new(build.messages.errors, earlier):
            return new_problems.spelled(call, build.selection.workspace.workspace_root, new), []
        return [], await call.in_thread(_unchecked, call, build, new_problems.sources_among(call, old))

    async def _earlier_errors(self, call: Call, before: dict[str, bytes | None]) -> list[Diagnostic] | None:
        contents = {str(call.root / file): content for file, content in before.items()}
        digests = {path: None if text is None else digest_of_content(text) for path, text in contents.items()}
        if (errors := self._worker.errors_with(digests)) is not None:
            return errors
        return [] if await call.in_thread(is_known_green, call, contents) else None


def _unchecked(call: Call, build: FirstBuild, files: list[str]) -> list[str]:
    if errors := build.messages.errors:
        first = f"first fix {errors[0].file}:{errors[0].line} {errors[0].message}"
        return [f"an older error may hide new ones in {file}; {first}" for file in files]
    read = compiled_for(build.selection.workspace, build.messages.artifacts)
    left_out = files_left_out(call, build.selection, build.messages)
    paths = {file: str(call.root / file) for file in files}
    return [new_problems.not_compiled(file) for file, path in paths.items() if path not in read or path in left_out]
