"""Calling a tool's function so that whatever happens ends in a result."""

from collections.abc import Awaitable
from typing import cast

from rust_ai_native.supervisor import logs
from rust_ai_native.supervisor.errors import InvalidArguments, Refusal
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.declare import Tool
from rust_ai_native.supervisor.tools.fields import Arguments
from rust_ai_native.supervisor.tools.results import Refused, Result


async def execute(tool: Tool, call: Call, args: Arguments) -> Result:
    if not tool.is_async:
        return await call.in_thread(execute_here, tool, call, args)
    try:
        return await cast(Awaitable[Result], tool.function(call, args))
    except Exception as error:
        return refused(error, private=tool.private)


def execute_here(tool: Tool, call: Call, args: Arguments) -> Result:
    try:
        return cast(Result, tool.function(call, args))
    except Exception as error:
        return refused(error, private=tool.private)


def refused(error: BaseException, *, private: bool = False) -> Refused:
    """The result for an exception. One that is not the user's mistake is a bug, and is logged."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, InvalidArguments):
        return Refused(verdict=str(error), issues=error.issues)
    if isinstance(error, Refusal):
        return Refused(verdict=str(error))
    if isinstance(error, OSError) and error.strerror:
        return Refused(verdict=f"{error.filename}: {error.strerror}" if error.filename else error.strerror)
    import traceback

    # An exception's message may quote its input, so only its frames are logged for a tool that sees submitted source.
    frames = traceback.format_tb(error.__traceback__)
    what = type(error).__name__ if private else f"{type(error).__name__}: {error}"
    logs.event("bug", "error", error=what, traceback="".join(frames))
    place = frames[-1].strip().splitlines()[0] if frames else "unknown place"
    return Refused(verdict=f"internal error, so nothing was checked: {what} ({place}); please report it")
