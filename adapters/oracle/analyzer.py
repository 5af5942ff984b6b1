"""The oracle's way to rust-analyzer: one session per root, shared by every tool.

Before each answer, the sources and manifests of the local packages are checked for changes. A changed manifest or lock
file reloads the workspace. The analyzer is restarted when our settings, a toolchain file, cargo's configuration or a
build script change, and when a file changes that a build script or a macro reads.
"""

import math
import os
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any, TypeVar

import trio

from rust_ai_native.adapters.oracle.arguments import parse_position, relative_file, text_of
from rust_ai_native.adapters.oracle.errors import (
    AnalyzerMissing,
    NotReady,
    OracleCrashed,
    OracleTimeout,
    ProtocolFault,
    WorkspaceUnloadable,
)
from rust_ai_native.adapters.oracle.launch import plan_launch
from rust_ai_native.adapters.oracle.loading import seed_analyzer
from rust_ai_native.adapters.oracle.subject import Subject, focus, health_warning
from rust_ai_native.adapters.oracle.watched import AnalyzerFiles
from rust_ai_native.lsp.analyzer import Analyzer
from rust_ai_native.lsp.client import Declined
from rust_ai_native.lsp.limits import Overdue
from rust_ai_native.lsp.session import Crashed, Session, Sessions
from rust_ai_native.supervisor.children.command import NotStarted
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call, Services

T = TypeVar("T")


def session_of(call: Call) -> Session:
    return call.shared(_sessions, call.services).of(call.root)


def _sessions(services: Services) -> Sessions:
    assert services.nursery
    return Sessions(services.nursery, partial(AnalyzerFiles, services), partial(seed_analyzer, services))


async def consult(call: Call, operation: Callable[[Analyzer], Awaitable[T]], wait_secs: float | None = None) -> T:
    """Run `operation` on the root's analyzer, which it must first `show` its drafts, or `focus`."""
    session = session_of(call)
    call.state.waiting_for = "rust-analyzer's answer" if session.is_loaded else "rust-analyzer to load the workspace"
    try:
        with trio.move_on_after(math.inf if wait_secs is None else wait_secs):
            return await session.run(partial(plan_launch, call), partial(_on_a_workspace, operation))
        raise NotReady(f"no answer in {(wait_secs or 0) * 1000:.0f} ms; it goes on loading")
    except Crashed as crash:
        raise _crash_error(crash) from None
    except Overdue as error:
        raise OracleTimeout(f"{error}, so it was stopped", f"repeat the call, or raise {error.variable}") from None
    except Declined as error:
        raise ProtocolFault(f"rust-analyzer's {error}", "try another position; or run `rustup update`") from None
    finally:
        call.state.waiting_for = None


async def consult_file(
    call: Call,
    file: str,
    content: str | None,
    position: str,
    overlays: Mapping[str, str],
    operation: Callable[[Subject, int, int], Awaitable[T]],
) -> T:
    """Run `operation` at a position in `content`, else in the file's overlay, else in its saved text.

    Bad input is refused before any analyzer starts.
    """
    spelled, file = os.path.relpath(call.root / file, call.root), relative_file(call.root, file)
    text = text_of(call.root, file, overlays.get(file) if content is None else content)
    line, character = parse_position(position)
    if line > (lines := text.count("\n") + 1):
        detail = f"position {position} is outside `{file}`, whose last line is {lines}"
        raise ProtocolFault(detail, f"give a line from 1 to {lines}")

    async def at_the_position(analyzer: Analyzer) -> T:
        subject = await focus(analyzer, call.root, file, {**overlays, file: text})
        try:
            return await operation(subject, line, character)
        except Refusal:
            # A file in no crate has only empty answers, which are refused. Asking first would slow every other call.
            if not (placed := await subject.linked_as(spelled) or await subject.declared()):
                raise
        return await operation(placed, line, character)

    return await consult(call, at_the_position)


def outcome(analyzer: Analyzer, verdict: str, gap: str | None = None) -> dict[str, Any]:
    """The fields that open a result. It is `degraded` if the analyzer is, or if this answer has a `gap`."""
    if reason := health_warning(analyzer) or gap:
        return {"status": "green", "verdict": f"{verdict}, perhaps incomplete: {reason}", "degraded": True}
    return {"status": "green", "verdict": verdict}


async def _on_a_workspace(operation: Callable[[Analyzer], Awaitable[T]], analyzer: Analyzer) -> T:
    """With no workspace the analyzer is quiescent, and finds every file clean and empty."""
    try:
        answer = await operation(analyzer)
    except (Refusal, Declined):
        _require_workspace(analyzer)
        raise
    _require_workspace(analyzer)
    return answer


def _require_workspace(analyzer: Analyzer) -> None:
    if analyzer.status.quiescent and analyzer.status.health == "error":
        raise WorkspaceUnloadable(f"{analyzer.status.message} {analyzer.stderr}".strip())


def _crash_error(crash: Crashed) -> Refusal:
    if isinstance(crash.ending, NotStarted):
        return AnalyzerMissing(str(crash))
    if crash.garbled:
        return ProtocolFault(f"rust-analyzer broke the protocol twice: {crash}", OracleCrashed.recipe)
    if crash.at_start:
        return WorkspaceUnloadable(f"rust-analyzer ended twice in its handshake: {crash}")
    return OracleCrashed(str(crash))
