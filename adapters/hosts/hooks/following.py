"""Following an agent's tool calls, to learn which files they change. `claims` has the rule."""

import os
import time
from functools import partial
from pathlib import Path

from rust_ai_native.adapters.authorship.contents import ContentReader
from rust_ai_native.adapters.authorship.looks import Change, Changes
from rust_ai_native.adapters.authorship.work import Work
from rust_ai_native.adapters.hosts.hooks.agents import AgentRecord, agent_record, run_in
from rust_ai_native.adapters.hosts.hooks.claims import claim_of, end_call, note_event
from rust_ai_native.adapters.hosts.hooks.events import HookEvent
from rust_ai_native.adapters.hosts.hooks.pausing import is_paused
from rust_ai_native.adapters.hosts.hooks.places import Places
from rust_ai_native.adapters.project.checkouts import made_at
from rust_ai_native.adapters.project.editing import Original
from rust_ai_native.supervisor.stored import Stored
from rust_ai_native.supervisor.text import decoded


def follow(event: HookEvent, places: Places) -> dict[Path, list[Change]]:
    """Take in an event. If a call has ended, this gives what it changed in each project."""
    claimed: dict[Path, list[Change]] = {}
    with agent_record(places.repository, event.session_id) as record:
        began = end_call(record, event)
        file = places.edited_file()
        for root in _projects_to_look_at(event, places, record, file):
            changes = Changes(root)
            if changes.needs_a_look():
                run_in(root, partial(changes.look, call_began=began or time.time_ns()))
            if claim := claim_of(event, began, file, changes.unclaimed):
                changes.take(claim.changes)
                has_succeeded = event.moment == "after call" and not event.has_failed
                claimed[root] = claim.changes
                if file and has_succeeded:
                    claimed[root] = _as_the_host_tells(event, file, claim.changes)
                if claim.is_own_work:
                    _add_to_work(root, claimed[root], event, record)
            changes.save()
        note_event(record, event, time.time_ns())
    return claimed


def _projects_to_look_at(event: HookEvent, places: Places, record: AgentRecord, file: Path | None) -> list[Path]:
    """A person or another agent may be at work in another checkout. So a call that names no file counts only where it
    runs, in the checkouts that it names, and in those that were added for this agent."""
    if event.file_edit:
        roots = places.holding(file) if file else []
    else:
        for root in places.here:
            if (first := _first_agent_in(root)).load() is None:
                first.save(event.session_id)
        added = [root for root in places.everywhere if made_at(root) >= record.began]
        roots = [*places.here, *places.named()]
        roots += [root for root in added if _first_agent_in(root).load() in (None, event.session_id)]
    return [root for root in dict.fromkeys(roots) if not is_paused(root)]


def _first_agent_in(root: Path) -> Stored[str]:
    """The session of the first agent that ran there."""
    return Stored(root, "looks", "first agent", str)


def _as_the_host_tells(event: HookEvent, file: Path, seen: list[Change]) -> list[Change]:
    """The host knows best what the file held: a person may have saved it since our last look."""
    now = ContentReader().of_file(str(file))
    told = event.text_before(decoded(now or b""))
    if told is None or (seen and told == decoded(seen[0].old or b"")):
        return seen
    old = Original(file, now).encoded(decoded(told.encode(errors="replace"))) if told else None
    return [Change(os.fsencode(file), old, now, time.time_ns())]


def _add_to_work(root: Path, changes: list[Change], event: HookEvent, record: AgentRecord) -> None:
    if changes:
        work = Work(root, event.session_id)
        for change in changes:
            work.add(change, {event.agent_id: time.time_ns()})
        work.save()
        record.add_project(root)
