"""Telling an agent at once what its last edit broke, and what of it could not be checked."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from rust_ai_native.adapters.authorship.contents import is_stand_in
from rust_ai_native.adapters.authorship.looks import Change
from rust_ai_native.adapters.hosts.hooks.events import HookAnswer, HookEvent
from rust_ai_native.adapters.hosts.hooks.places import projects_in
from rust_ai_native.adapters.project.configuration import MANIFEST
from rust_ai_native.supervisor.quantities import some_of
from rust_ai_native.supervisor.runs.fitting import take_lines
from rust_ai_native.supervisor.text import decoded

_PROBLEM_BYTES = 7000
_ASIDE_BYTES = 1500


def after_call(event: HookEvent, claimed: dict[Path, list[Change]], seconds: float) -> Iterator[HookAnswer]:
    """Most commands edit no Rust, and then nothing is built."""
    texts_before: dict[Path, dict[str, str]] = defaultdict(dict)
    for project, changes in claimed.items():
        for change in changes:
            path = Path(os.fsdecode(change.path))
            if (path.suffix == ".rs" or path.name == MANIFEST) and not is_stand_in(change.old):
                # A file that was edited by name is checked in its own workspace, which may lie inside the project.
                roots = projects_in(path.parent) if event.file_edit else [project]
                for root in filter(path.is_relative_to, roots):
                    texts_before[root].setdefault(path.relative_to(root).as_posix(), decoded(change.old or b""))
    return (_check(root, texts, seconds) for root, texts in texts_before.items())


def _check(root: Path, texts_before: dict[str, str], seconds: float) -> HookAnswer:
    from rust_ai_native.adapters.hosts.hooks.new_problems import find_new_problems

    problems, unchecked = find_new_problems(root, texts_before, seconds)
    aside = "\n".join(take_lines([f"{root}: not checked: {reason}" for reason in unchecked], _ASIDE_BYTES)[0])
    if not problems:
        return HookAnswer(aside=aside)
    shown, left = take_lines(problems, _PROBLEM_BYTES)
    lines = [f"The edit of {some_of(list(texts_before))} caused {len(problems)} new problem(s):", *shown]
    if left:
        lines.append(f"[{left} more left out; the floor lists all]")
    return HookAnswer(problems="\n".join(lines), aside=aside)
