"""How long each agent host waits for a call, and how much of a result it shows its model before it cuts."""

import json
import math
from collections.abc import Callable
from typing import Any

from msgspec import Struct

Reply = dict[str, Any]


class Host(Struct, frozen=True):
    wait_secs: float = 50
    """Just under the 60 s after which several hosts, and the TypeScript SDK, give up."""
    report_bytes: int = 24_000
    """For each form of a result."""
    error_bytes: int | None = None
    """The same for a result with `isError`, if the host shows less of those."""
    fullness: Callable[[Reply], float] | None = None
    """For a host whose limit is not one of bytes: the part of that limit which a reply takes."""
    repeats_listing: bool = False
    """It shows the instructions and the output schema again with each tool."""


def _as_one_json_value(reply: Reply) -> float:
    """Code mode prints both forms as JSON, and cuts at 10,000 tokens of four bytes."""
    return len(json.dumps(reply)) / 30_000


def _errors_escaped_twice(reply: Reply) -> float:
    """Past 40,000 characters it keeps the last 32,000. The call's arguments come first, and can be of any size."""
    return len(json.dumps(json.dumps(reply))) / 24_000 if reply["isError"] else 0


def _lines_of_text(reply: Reply) -> float:
    """It cuts at 2,000."""
    lines: int = reply["content"][0]["text"].count("\n")
    return lines / 1900


# By a part of `clientInfo.name`. Cursor calls itself `cursor-vscode`, so it comes before VS Code.
_HOSTS = {
    "claude-code": Host(wait_secs=math.inf, error_bytes=9500),
    # Older versions give up after 60 s, and cut at 10 KiB.
    "codex": Host(report_bytes=8000, fullness=_as_one_json_value, repeats_listing=True),
    "cursor": Host(),
    "visual studio code": Host(wait_secs=math.inf, report_bytes=8000),
    "vscode": Host(wait_secs=math.inf, report_bytes=8000),
    "gemini-cli": Host(wait_secs=540, error_bytes=8000, fullness=_errors_escaped_twice),
    "opencode": Host(wait_secs=540, fullness=_lines_of_text),  # Our progress keeps its 60 s from running out.
}


def host_of(client_info: object) -> Host:
    name = str(client_info.get("name", "")).lower() if isinstance(client_info, dict) else ""
    return next((host for part, host in _HOSTS.items() if part in name), Host())
