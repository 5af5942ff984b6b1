"""Which changes belong to an agent's tool call. No I/O.

A tool that names its file changed that file. Any other changed whatever changed while it ran. If the host did not say
when it began, it began at the agent's last event. If none is on record, the agent is told of errors in whatever has
changed, and answers for none of it.
"""

import os
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.authorship.looks import Change
from rust_ai_native.adapters.hosts.hooks.agents import AgentRecord
from rust_ai_native.adapters.hosts.hooks.events import HookEvent

_MOST_RUNNING_CALLS = 100
"""A call that the person refused never ends."""


class Claim(Struct, frozen=True):
    changes: list[Change]
    is_own_work: bool = True


def note_event(record: AgentRecord, event: HookEvent, now: int) -> None:
    record.last_event = now
    if event.moment == "before call":
        record.running_calls[event.call_id] = now
        record.running_calls = dict(list(record.running_calls.items())[-_MOST_RUNNING_CALLS:])
        if event.may_end_unreported:
            record.unreported_call = event.turn_id, now


def end_call(record: AgentRecord, event: HookEvent) -> int:
    """When the call began that has ended with this event. It is 0 if none has, or if that is not known."""
    unreported, record.unreported_call = record.unreported_call, None
    starts = [unreported[1]] if unreported and unreported[0] == event.turn_id else []
    if event.moment == "after call":
        starts.append(record.running_calls.pop(event.call_id, record.last_event))
    return min(starts, default=0)


def claim_of(event: HookEvent, began: int, edited: Path | None, unclaimed: list[Change]) -> Claim | None:
    """`None` if no call has ended. `edited` is the file that the tool names. `unclaimed` is oldest first."""
    has_ended = event.moment == "after call"
    if has_ended and edited:
        return Claim([] if event.has_failed else latest_change(edited, unclaimed))
    if began:
        return Claim([change for change in unclaimed if change.seen_at >= began])
    return Claim(unclaimed, is_own_work=False) if has_ended else None


def latest_change(file: Path, changes: list[Change]) -> list[Change]:
    """At most one. An earlier change of that file was someone else's."""
    return [change for change in changes if change.path == os.fsencode(file)][-1:]
