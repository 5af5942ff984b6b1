"""An event on stdin, and on stdout the JSON that the host acts on.

It never exits 2, which hosts take for a block. A failure of ours exits 1, which blocks nothing and goes to the person.
"""

import sys
import time
from pathlib import Path

from rust_ai_native.adapters.hosts.hooks.after_edit import after_call
from rust_ai_native.adapters.hosts.hooks.events import HookAnswer, HookEvent, format_answer, parse_event
from rust_ai_native.adapters.hosts.hooks.following import follow
from rust_ai_native.adapters.hosts.hooks.mailbox import mailbox_of
from rust_ai_native.adapters.hosts.hooks.places import Places
from rust_ai_native.supervisor.runs.rules import Rules

_EVENT_BYTES = 64 * 1024 * 1024


def main(folder: Path, deadline_secs: int | None) -> int:
    began = time.monotonic()
    event = parse_event(sys.stdin.buffer.read(_EVENT_BYTES))
    answers = _answers(event, Places(event, folder), deadline_secs, began)
    merged = HookAnswer(
        problems="\n\n".join(each.problems for each in answers if each.problems),
        aside="\n".join(each.aside for each in answers if each.aside),
        for_the_person="\n".join(each.for_the_person for each in answers if each.for_the_person),
    )
    sys.stdout.buffer.write(format_answer(event, merged))
    return 0


def _answers(event: HookEvent, places: Places, deadline_secs: int | None, began: float) -> list[HookAnswer]:
    if event.moment is None:
        return []
    may_end_a_call = event.moment != "stop" or bool(event.turn_id)
    claimed = follow(event, places) if may_end_a_call and places.repository.is_dir() else {}
    if event.moment == "stop":
        from rust_ai_native.adapters.hosts.hooks.stopping import at_stop

        for root in places.everywhere:  # The stop itself reports what a late answer would.
            mailbox_of(root, event.session_id, event.stopping_subagent or "").empty()
        return [at_stop(event, places, deadline_secs)]
    if event.moment == "after call":
        return list(after_call(event, places, claimed, deadline_secs or Rules().deadline_secs, began))
    return []
