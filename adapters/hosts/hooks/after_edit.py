"""Telling an agent at once what its last edit broke, and what of it could not be checked."""

import os
from pathlib import Path

from rust_ai_native.adapters.hosts.hooks.agents import Agent
from rust_ai_native.adapters.hosts.hooks.events import HookAnswer, HookEvent
from rust_ai_native.adapters.project.configuration import MANIFEST
from rust_ai_native.supervisor.quantities import some_of
from rust_ai_native.supervisor.runs.fitting import take_lines
from rust_ai_native.supervisor.text import saved_text

_PROBLEM_BYTES = 7000
_ASIDE_BYTES = 1500


def after_file_edit(root: Path, event: HookEvent, path: Path) -> HookAnswer:
    Agent(root, event.session_id).remember("last edit")
    return _check(root, {path.relative_to(root).as_posix(): event.text_before(saved_text(path) or "")})


def after_shell_command(root: Path, event: HookEvent) -> HookAnswer:
    """Most commands edit no Rust, and then nothing is built."""
    agent = Agent(root, event.session_id)
    if (changed := agent.changed_since("last edit")) == []:
        return HookAnswer()
    if changed is None:
        changed = agent.changed_since_head() or []
    agent.remember("last edit")
    ours = (path for path in changed if path.startswith(f"{root}/") and path.endswith((".rs", f"/{MANIFEST}")))
    files = [os.path.relpath(path, root) for path in ours]
    return _check(root, dict.fromkeys(files)) if files else HookAnswer()


def _check(root: Path, texts_before: dict[str, str | None]) -> HookAnswer:
    from rust_ai_native.adapters.hosts.hooks.new_problems import find_new_problems

    problems, unchecked = find_new_problems(root, texts_before)
    aside = "\n".join(take_lines([f"{root}: not checked: {reason}" for reason in unchecked], _ASIDE_BYTES)[0])
    if not problems:
        return HookAnswer(aside=aside)
    shown, left = take_lines(problems, _PROBLEM_BYTES)
    lines = [f"The edit of {some_of(list(texts_before))} caused {len(problems)} new problem(s):", *shown]
    if left:
        lines.append(f"[{left} more left out; the floor lists all]")
    return HookAnswer(problems="\n".join(lines), aside=aside)
