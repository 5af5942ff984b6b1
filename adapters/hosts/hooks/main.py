"""An event on stdin, and on stdout the JSON that the host acts on.

It never exits 2, which hosts take for a block. A failure of ours exits 1, which blocks nothing and goes to the person.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from rust_ai_native.adapters.hosts.hooks.events import HookAnswer, HookEvent, format_answer, parse_event
from rust_ai_native.adapters.project.checkouts import in_each_checkout
from rust_ai_native.adapters.project.configuration import MANIFEST
from rust_ai_native.adapters.project.roots import find_root, workspaces_below
from rust_ai_native.supervisor.errors import Refusal

_EVENT_BYTES = 64 * 1024 * 1024
_PROJECT_VARIABLES = ("CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR")


def main(folder: Path) -> int:
    event = parse_event(sys.stdin.buffer.read(_EVENT_BYTES))
    answers = list(_answers(event, folder))
    merged = HookAnswer(
        problems="\n\n".join(each.problems for each in answers if each.problems),
        aside="\n".join(each.aside for each in answers if each.aside),
        for_the_person="\n".join(each.for_the_person for each in answers if each.for_the_person),
    )
    sys.stdout.buffer.write(format_answer(event, merged))
    return 0


def _answers(event: HookEvent, folder: Path) -> Iterator[HookAnswer]:
    working = Path(os.path.realpath(folder / event.cwd))
    named = next(filter(None, map(os.environ.get, _PROJECT_VARIABLES)), None)
    home = Path(os.path.realpath(named)) if named else working
    if event.moment == "edit" and event.edited_file:
        path = Path(os.path.realpath(working / event.edited_file))
        is_rust = path.suffix == ".rs" or path.name == MANIFEST
        if is_rust and path.is_file() and any(path.is_relative_to(each) for each in (folder, working, home)):
            from rust_ai_native.adapters.hosts.hooks.after_edit import after_file_edit

            yield from (after_file_edit(root, event, path) for root in _projects_in(path.parent))
    elif event.moment:
        yield from (_answer(event, root) for root in _projects_at_work(home, working))


def _answer(event: HookEvent, root: Path) -> HookAnswer:
    if event.moment == "edit":
        from rust_ai_native.adapters.hosts.hooks.after_edit import after_shell_command

        return after_shell_command(root, event)
    from rust_ai_native.adapters.hosts.hooks import stopping

    return stopping.at_start(root, event) if event.moment == "start" else stopping.at_stop(root, event)


def _projects_at_work(home: Path, working: Path) -> list[Path]:
    """The host's projects, and a worktree of one that the agent has moved into. A fixture crate there is neither."""
    own, visited = _projects_in(home), _projects_in(working)
    if not own:
        return visited
    checkouts = {checkout for root in own for checkout in in_each_checkout(root)}
    return list(dict.fromkeys([*own, *(root for root in visited if root in checkouts)]))


def _projects_in(folder: Path) -> list[Path]:
    with suppress(Refusal):
        root = find_root(folder)
        return [root] if (root / MANIFEST).is_file() else []
    return workspaces_below(folder)
