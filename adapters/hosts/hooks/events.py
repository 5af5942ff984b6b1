"""Each host's hook events as one type, and our answers in each host's form. No I/O."""

from typing import Any, Literal

import msgspec
from msgspec import Struct

from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.text import decoded

Moment = Literal["start", "edit", "stop"]


class HookFormat(Struct, frozen=True):
    """How a host names its events, and how its hooks are registered."""

    events: dict[Moment, str]
    editing_tools: str
    """A pattern for the tools that can change a file, the shell included."""
    shared_file: str
    local_file: str | None = None
    units_per_second: int = 1
    """Of a hook's `timeout`."""


_USUAL_EVENTS: dict[Moment, str] = {"start": "SessionStart", "edit": "PostToolUse", "stop": "Stop"}
FORMATS = {
    "claude-code": HookFormat(
        _USUAL_EVENTS, "Edit|MultiEdit|Write|Bash", ".claude/settings.json", ".claude/settings.local.json"
    ),
    "codex": HookFormat(_USUAL_EVENTS, "apply_patch|Bash", ".codex/hooks.json"),
    "gemini": HookFormat(
        {"start": "SessionStart", "edit": "AfterTool", "stop": "AfterAgent"},
        "replace|write_file|run_shell_command",
        ".gemini/settings.json",
        units_per_second=1000,
    ),
}
_MOMENTS = {name: moment for host in FORMATS.values() for moment, name in host.events.items()}
_EDITING_TOOLS = {tool for host in FORMATS.values() for tool in host.editing_tools.split("|")}


class Replacement(Struct):
    old_string: str | None = None
    new_string: str | None = None


class ToolInput(Replacement):
    file_path: str = ""
    edits: list[Replacement] = []


class HookEvent(Struct):
    hook_event_name: str = "PostToolUse"
    session_id: str = ""
    turn_id: str = ""
    """Only Codex sends one."""
    cwd: str = ""
    tool_name: str = ""
    tool_input: ToolInput | str | None = None
    tool_response: Any = None

    @property
    def moment(self) -> Moment | None:
        """`None` for an event that is none of our business."""
        moment = _MOMENTS.get(self.hook_event_name)
        return None if moment == "edit" and self.tool_name not in _EDITING_TOOLS else moment

    @property
    def edited_file(self) -> str | None:
        """`None` if the tool does not say, as the shell cannot."""
        if isinstance(self.tool_input, ToolInput) and self.tool_input.file_path:
            return self.tool_input.file_path
        return None

    def text_before(self, text_now: str) -> str | None:
        """The edited file's old text, as the host tells it or by undoing the replacements. `None` if unknown."""
        response = self.tool_response if isinstance(self.tool_response, dict) else {}
        if isinstance(original := response.get("originalFile"), str):
            return original
        if response.get("type") == "create":
            return ""
        assert isinstance(self.tool_input, ToolInput)
        text = text_now
        for edit in reversed(self.tool_input.edits or [self.tool_input]):
            if edit.old_string is None or not edit.new_string or text.count(edit.new_string) != 1:
                return None
            text = text.replace(edit.new_string, edit.old_string)
        return text


class HookAnswer(Struct, frozen=True):
    problems: str = ""
    """For the model, which must act on them. At a stop they send it back to work."""
    aside: str = ""
    """For the model, after an edit: what could not be checked."""
    for_the_person: str = ""


def parse_event(content: bytes) -> HookEvent:
    try:
        return msgspec.json.decode(decoded(content), type=HookEvent)
    except (msgspec.DecodeError, RecursionError) as error:
        raise Refusal(
            f"stdin holds no hook event ({error}); `rust-ai-native install HOST --hook` sets this up"
        ) from None


def format_answer(event: HookEvent, answer: HookAnswer) -> bytes:
    """Empty if there is nothing to say."""
    said: dict[str, object] = {}
    to_the_model = "\n".join(filter(None, [answer.problems, answer.aside]))
    is_gemini = event.hook_event_name in FORMATS["gemini"].events.values()
    # After an edit, Gemini CLI and Codex would show a block's reason in place of the tool's own result.
    may_block = event.moment == "stop" or not (is_gemini or event.turn_id)
    if answer.problems and may_block:
        said |= {"decision": "deny" if is_gemini else "block", "reason": to_the_model}
    elif to_the_model:
        said["hookSpecificOutput"] = {"hookEventName": event.hook_event_name, "additionalContext": to_the_model}
    if answer.for_the_person:
        said["systemMessage"] = answer.for_the_person
    return msgspec.json.encode(said) + b"\n" if said else b""
