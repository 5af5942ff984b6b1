"""`tools/call`: from raw arguments, through a run, to a result that fits the host."""

import math
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import trio
from msgspec import Struct

from rust_ai_native.supervisor import logs
from rust_ai_native.supervisor.errors import InvalidArguments, Issue, Refusal
from rust_ai_native.supervisor.mcp.hosts import Host
from rust_ai_native.supervisor.mcp.revisions import Revision
from rust_ai_native.supervisor.runs.browsing import Roots, log_page
from rust_ai_native.supervisor.runs.execution import refused
from rust_ai_native.supervisor.runs.report import Report, render
from rust_ai_native.supervisor.runs.run import Request, Run
from rust_ai_native.supervisor.runs.scheduler import Scheduler, Turn
from rust_ai_native.supervisor.runs.store import Recorder
from rust_ai_native.supervisor.tools.declare import Paging, Rooting, Tool
from rust_ai_native.supervisor.tools.decoding import construct, examine
from rust_ai_native.supervisor.tools.fields import Place, parameters_of
from rust_ai_native.supervisor.tools.results import NextCall, Result, Running

Json = dict[str, Any]
Notify = Callable[[Json], Awaitable[None]]
_PROGRESS_SECS = 0.25
_SILENCE_SECS = 5
_LEAST_BUDGET = 2000


class Caller(Struct, frozen=True):
    revision: Revision
    host: Host
    notify: Notify | None
    """Sends progress, if the request asked for it."""


class ToolCalls:
    def __init__(self, scheduler: Scheduler, roots: Roots | None) -> None:
        self._scheduler = scheduler
        self._roots = roots
        self._default_waits: set[trio.CancelScope] = set()

    def begin(self, tool: Tool, given: object, caller: Caller) -> Callable[[], Awaitable[Json]]:
        """Decode the call and fix its place in the order of arrival. Awaiting the rest gives its result."""
        root = self._roots.launch if self._roots and tool.rooted else Path("/")
        try:
            root, issues = self._root_of(tool, given, root)
            start = None if issues else self._start_of(tool, given)
            values, found = examine(tool.parameters("mcp"), given, Place(root, not issues, start))
            paging, wait_secs = (
                Paging(values.pop("run", None), values.pop("offset", None)),
                values.pop("wait_secs", None),
            )
            values.pop("root", None)
            resumed = values.pop("resume", None)
            if paging.run is not None or resumed is not None:
                found = [issue for issue in found if issue.rule != "required"]
            guarded = any(p.field.guard and p.name == issue.field for p in tool.parameters("mcp") for issue in found)
            if issues := [*([] if guarded else issues), *found] or list(paging.issues()):
                raise InvalidArguments(issues)
            if paging.run is not None:
                return partial(self._page, root, paging.run, paging.offset or 0, caller)
            if resumed is None:
                request = Request(tool, construct(tool.arguments, values), Place(root, confined=True))
            else:
                request = self._request_of(tool, resumed)
        except Exception as error:
            return partial(_at_once, refused(error, private=tool.private), root, caller)
        wait_limit = trio.CancelScope()
        if wait_secs is None:
            self._default_waits.add(wait_limit)
        wait = caller.host.wait_secs if wait_secs is None else wait_secs
        wait_limit.deadline = trio.current_time() + wait
        assert isinstance(given, dict)
        return partial(self._complete, self._scheduler.admit(request), wait_limit, given, caller)

    def input_ended(self) -> None:
        """Nobody can call again to collect a verdict, so calls in flight wait for theirs."""
        for wait_limit in self._default_waits:
            wait_limit.deadline = math.inf

    def _root_of(self, tool: Tool, given: object, default: Path) -> tuple[Path, list[Issue]]:
        if not tool.rooted or not self._roots or not isinstance(given, dict):
            return default, []
        values, issues = examine(parameters_of(Rooting), {"root": given.get("root")}, Place(default, confined=False))
        try:
            return default if issues else self._roots.resolve(values.get("root")), []
        except Refusal as refusal:
            return default, [
                Issue(scope="field", rule="allowed_root", message=str(refusal), field="root", label="root")
            ]

    def _request_of(self, tool: Tool, run_id: str) -> Request:
        run = self._scheduler.find(run_id)
        if run is None or run.request.tool is not tool:
            raise Refusal(f"no run `{run_id}` of {tool.name} is waiting to be collected; call again without `resume`")
        return run.request

    def _start_of(self, tool: Tool, given: object) -> Path | None:
        if not tool.rooted or not self._roots or not isinstance(given, dict):
            return None
        return Path(os.path.realpath(self._roots.launch / (given.get("root") or ".")))

    async def _page(self, root: Path, run: str, offset: int, caller: Caller) -> Json:
        assert self._roots
        roots = self._roots

        def page_within(budget: int) -> Report:
            return render(log_page(roots, run, offset, budget), root)

        try:
            return await trio.to_thread.run_sync(partial(_fitted_reply, page_within, caller, is_error=False))
        except Refusal as refusal:
            return await _at_once(refused(refusal), root, caller)

    async def _complete(self, turn: Turn, wait_limit: trio.CancelScope, given: Json, caller: Caller) -> Json:
        try:
            async with trio.open_nursery() as nursery:
                if caller.notify:
                    nursery.start_soon(_send_progress, turn, caller.notify, caller.revision)
                run = await self._scheduler.attend(turn, wait_limit)
                nursery.cancel_scope.cancel()
        finally:
            self._default_waits.discard(wait_limit)
        root = turn.request.place.root
        if run is None:
            return await _at_once(_running(turn, given, caller.revision), root, caller)
        private = turn.request.tool.private

        def within(budget: int) -> Report:
            return render(run.result, root, run.journal, budget=budget, log=partial(_log_of, run))

        fit = partial(_fitted_reply, within, caller, is_error=run.result.status != "green")
        try:
            # Without a log there is no file to read or write, and a thread would only add to a quick answer's time.
            return fit() if private else await trio.to_thread.run_sync(fit)
        except Exception as error:
            return await _at_once(refused(error, private=private), root, caller)


async def _at_once(result: Result, root: Path, caller: Caller) -> Json:
    return _fitted_reply(lambda budget: render(result, root, budget=budget), caller, is_error=True)


def _fitted_reply(report_within: Callable[[int], Report], caller: Caller, *, is_error: bool) -> Json:
    """The largest reply that the host shows whole."""
    host = caller.host
    budget = host.error_bytes if is_error and host.error_bytes else host.report_bytes
    while True:
        reply = _reply(report := report_within(budget), caller.revision, is_error=is_error)
        fullness = host.fullness(reply) if host.fullness else 0
        if fullness <= 1 or budget == _LEAST_BUDGET:
            logs.event("call.answered", "debug", status=report.structure["status"], run=report.structure.get("run"))
            return reply
        budget = max(int(min(budget, len(report.text.encode())) / fullness * 0.9), _LEAST_BUDGET)


def _reply(report: Report, revision: Revision, *, is_error: bool) -> Json:
    reply: Json = {"content": [{"type": "text", "text": report.text}], "isError": is_error}
    if revision.structure:
        reply["structuredContent"] = report.structure
    return reply


def _log_of(run: Run, needed: bool) -> Path | None:
    """A quick run is stored only if its report must be cut."""
    if needed and not run.recorder and not run.request.tool.private:
        with suppress(OSError):
            run.recorder = Recorder(run.journal, run.request.place.root, run.request.args)
            run.recorder.finish(run.result)
    return run.recorder.log if run.recorder else None


def _running(turn: Turn, given: Json, revision: Revision) -> Running:
    import json

    tool = turn.request.tool
    steps = turn.run.journal.active() if turn.run else []
    step = next((step for step in steps if step.done is not None), steps[0] if steps else None)
    arguments = {name: value for name, value in given.items() if value is not None}
    if arguments.get("wait_secs") == 0:
        del arguments["wait_secs"]  # Repeating a call that never waits would only spin.
    run_id = turn.run.journal.id if turn.run and not turn.request.is_quick else None
    if run_id and revision.stateless:
        arguments["resume"] = run_id
    # Submitted source can be megabytes, and the caller still has it.
    again = "with the same arguments" if tool.private else f"with {json.dumps(arguments, ensure_ascii=False)}"
    return Running(
        verdict=f"{turn.run or tool.name} is still running, so there is no verdict yet: {turn.progress()}. "
        f"Call {tool.name} again {again} to wait for it; nothing will run twice",
        run=run_id,
        step=step.name if step else None,
        tests_done=step.done if step else None,
        tests_total=step.total if step else None,
        failures_so_far=turn.run.journal.failures() if turn.run else [],
        waiting_for=turn.waiting_for,
        next_call=NextCall(tool.name, {} if tool.private else arguments),
    )


async def _send_progress(turn: Turn, notify: Notify, revision: Revision) -> None:
    """Whenever it changes, and now and then regardless, since some hosts give up on a silent call."""
    said, said_at = "", 0.0
    for count in range(1, 2**31):
        await trio.sleep(_PROGRESS_SECS)
        if (message := turn.progress()) != said or trio.current_time() - said_at >= _SILENCE_SECS:
            said, said_at = message, trio.current_time()
            await notify({"progress": count, **({"message": message} if revision.annotations else {})})
