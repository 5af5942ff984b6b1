"""Each host's hook events as one type, and our answers in each host's form. No I/O."""

import re
from typing import Any, Literal

import msgspec
from msgspec import Struct

from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.text import decoded

Moment = Literal["start", "before call", "after call", "stop"]


class HookFormat(Struct, frozen=True):
    """How a host names its events and tools, and where its hooks are registered."""

    events: dict[str, Moment]
    file_tools: tuple[str, ...]
    """Patterns for the tools that name the one file that they change."""
    other_tools: tuple[str, ...]
    """Patterns for those that can change any file. Only a look before and after the call tells which."""
    shared_file: str
    local_file: str | None = None
    units_per_second: int = 1
    """Of a hook's `timeout`."""

    def matcher(self, moment: Moment) -> str | None:
        """The tools for which the hook must run at that moment."""
        tools = {"before call": self.other_tools, "after call": (*self.file_tools, *self.other_tools)}
        return "|".join(tools[moment]) if moment in tools else None


_MCP_TOOLS = "mcp_.*"
_USUAL_EVENTS: dict[str, Moment] = {
    "SessionStart": "start",
    "PreToolUse": "before call",
    "PostToolUse": "after call",
    "Stop": "stop",
}
FORMATS = {
    "claude-code": HookFormat(
        {**_USUAL_EVENTS, "PostToolUseFailure": "after call", "SubagentStop": "stop"},
        ("Edit", "MultiEdit", "Write"),
        ("Bash", _MCP_TOOLS),
        ".claude/settings.json",
        ".claude/settings.local.json",
    ),
    "codex": HookFormat(_USUAL_EVENTS, (), ("apply_patch", "Bash", _MCP_TOOLS), ".codex/hooks.json"),
    "gemini": HookFormat(
        {"SessionStart": "start", "BeforeTool": "before call", "AfterTool": "after call", "AfterAgent": "stop"},
        ("replace", "write_file"),
        ("run_shell_command", _MCP_TOOLS),
        ".gemini/settings.json",
        units_per_second=1000,
    ),
}
_MOMENTS = {name: moment for host in FORMATS.values() for name, moment in host.events.items()}
_FILE_TOOLS = {tool for host in FORMATS.values() for tool in host.file_tools}
_OTHER_TOOLS = "|".join(tool for host in FORMATS.values() for tool in host.other_tools)


class Replacement(Struct):
    old_string: str | None = None
    new_string: str | None = None


class FileEdit(Replacement):
    """The input of a tool that names its file."""

    file_path: str = ""
    edits: list[Replacement] = []


class BackgroundTask(Struct):
    type: str = ""
    status: str = "running"


class HookEvent(Struct):
    hook_event_name: str = "PostToolUse"
    session_id: str = ""
    agent_id: str = ""
    """Empty unless the event is a subagent's."""
    turn_id: str = ""
    """Only Codex sends one."""
    cwd: str = ""
    tool_name: str = ""
    tool_use_id: str = ""
    tool_input: dict[str, Any] | str | None = None
    tool_response: Any = None
    stop_hook_active: bool = False
    background_tasks: list[BackgroundTask] | None = None

    @property
    def moment(self) -> Moment | None:
        """`None` for an event that is none of our business."""
        moment = _MOMENTS.get(self.hook_event_name)
        can_edit = self.tool_name in _FILE_TOOLS or re.fullmatch(_OTHER_TOOLS, self.tool_name)
        return None if moment in ("before call", "after call") and not can_edit else moment

    @property
    def call_id(self) -> str:
        """The same before and after one call of a tool. Gemini CLI sends no id."""
        return self.tool_use_id or f"{self.tool_name} {self.tool_input}"

    @property
    def may_end_unreported(self) -> bool:
        """Codex sends no event after an MCP call whose result is an error, as that of a red floor is."""
        return bool(self.turn_id and re.fullmatch(_MCP_TOOLS, self.tool_name))

    @property
    def stopping_subagent(self) -> str | None:
        """`None` if it is the main agent that stops."""
        return self.agent_id if self.hook_event_name == "SubagentStop" else None

    @property
    def waits_for_subagents(self) -> bool:
        """Another kind of task, such as a server, may run for ever."""
        tasks = self.background_tasks or []
        is_waiting = any(task.type == "subagent" and task.status == "running" for task in tasks)
        return is_waiting and self.stopping_subagent is None

    @property
    def file_edit(self) -> FileEdit | None:
        """`None` if the tool does not name its file, as the shell cannot."""
        if self.tool_name not in _FILE_TOOLS:
            return None
        try:
            edit = msgspec.convert(self.tool_input, FileEdit)
        except msgspec.ValidationError:
            return None
        return edit if edit.file_path else None

    @property
    def has_failed(self) -> bool:
        response = self.tool_response if isinstance(self.tool_response, dict) else {}
        return self.hook_event_name == "PostToolUseFailure" or bool(response.get("error"))

    def text_before(self, text_now: str) -> str | None:
        """The edited file's old text, as the host tells it or by undoing the replacements. `None` if unknown."""
        response = self.tool_response if isinstance(self.tool_response, dict) else {}
        shown = response.get("returnDisplay")
        original = shown.get("originalContent") if isinstance(shown, dict) else response.get("originalFile")
        if isinstance(original, str):
            return original
        if response.get("type") == "create":
            return ""
        assert self.file_edit
        text = text_now
        for edit in reversed(self.file_edit.edits or [self.file_edit]):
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
    is_gemini = event.hook_event_name in FORMATS["gemini"].events
    # After an edit, Gemini CLI and Codex would show a block's reason in place of the tool's own result.
    may_block = event.moment == "stop" or not (is_gemini or event.turn_id or event.has_failed)
    if answer.problems and may_block:
        said |= {"decision": "deny" if is_gemini else "block", "reason": to_the_model}
    elif to_the_model:
        said["hookSpecificOutput"] = {"hookEventName": event.hook_event_name, "additionalContext": to_the_model}
    if answer.for_the_person:
        said["systemMessage"] = answer.for_the_person
    return msgspec.json.encode(said) + b"\n" if said else b""
