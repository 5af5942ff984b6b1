"""Claude Code's PostToolUse hook: an event on stdin, and on stdout the JSON that the host shows its model.

It never exits 2, which the host would pass to the model as well. A failure of ours exits 1, and goes to the user.
"""

import os
import sys
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from rust_ai_native.adapters.project.manifests import declares_workspace
from rust_ai_native.adapters.project.paths import CONFORM_POLICY
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.text import decoded

_EVENT_BYTES = 64 * 1024 * 1024
_REASON_CHARACTERS = 8000


class _Replacement(Struct):
    old_string: str | None = None
    new_string: str | None = None


class _Input(_Replacement):
    file_path: str = ""
    edits: list[_Replacement] = []


class _Event(Struct):
    hook_event_name: str = "PostToolUse"
    tool_name: str = ""
    cwd: str = ""
    tool_input: Any = None
    tool_response: Any = None


def main(root: Path) -> int:
    try:
        event = msgspec.json.decode(sys.stdin.buffer.read(_EVENT_BYTES).decode("utf-8-sig"), type=_Event)
        if event.hook_event_name != "PostToolUse" or event.tool_name not in ("Edit", "MultiEdit", "Write"):
            return 0
        given = msgspec.convert(event.tool_input, _Input)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise Refusal(f"stdin holds no hook event ({error}); register this command as a PostToolUse hook") from None
    path = Path(os.path.realpath(Path(event.cwd or root, given.file_path)))
    sessions = [os.path.realpath(each) for each in (root, event.cwd, os.environ.get("CLAUDE_PROJECT_DIR")) if each]
    is_ours = any(map(path.is_relative_to, sessions)) and (path.suffix == ".rs" or path.name == "Cargo.toml")
    if not is_ours or not path.is_file() or not (project := _project_of(path)):
        return 0
    from rust_ai_native.adapters.hosts.hook_news import news_of_edit

    file = path.relative_to(project).as_posix()
    if news := news_of_edit(project, file, _text_before(path, given, event.tool_response)):
        sys.stdout.buffer.write(msgspec.json.encode({"decision": "block", "reason": _reason(file, news)}) + b"\n")
    return 0


def _project_of(path: Path) -> Path | None:
    """The workspace, which in a worktree is not the folder that the host was started in."""
    nearest = None
    for folder in path.parents:
        if (folder / "Cargo.toml").is_file():
            if (folder / CONFORM_POLICY).exists() or declares_workspace(folder):
                return folder
            nearest = nearest or folder
        if nearest and (folder / ".git").exists():
            break
    return nearest


def _text_before(path: Path, given: _Input, response: Any) -> str | None:
    """As the host tells it, or by undoing the replacements. `None` if the event does not say."""
    if isinstance(response, dict) and isinstance(original := response.get("originalFile"), str):
        return original
    if isinstance(response, dict) and response.get("type") == "create":
        return ""
    text = decoded(path.read_bytes())
    for edit in reversed(given.edits or [given]):
        if edit.old_string is None or not edit.new_string or text.count(edit.new_string) != 1:
            return None
        text = text.replace(edit.new_string, edit.old_string)
    return text


def _reason(file: str, news: list[str]) -> str:
    from rust_ai_native.supervisor.runs.fitting import take_lines

    shown, left = take_lines(news, _REASON_CHARACTERS)
    heading = f"The edit of {file} caused {len(news)} new problem(s):"
    return "\n".join(
        [heading, *shown, *([f"[{left} more left out; cargo_check and conform_check list all]"] * bool(left))]
    )
