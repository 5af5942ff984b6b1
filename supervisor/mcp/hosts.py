"""How long each agent host waits for a call, and how much of a result it shows."""

import math

from msgspec import Struct


class Host(Struct, frozen=True):
    wait_secs: float = 50
    """Just under the 60 s after which several hosts, and the TypeScript SDK, give up."""
    report_bytes: int = 24_000


# By a part of `clientInfo.name`. Cursor calls itself `cursor-vscode`, so it comes before VS Code.
_HOSTS = {
    "claude-code": Host(wait_secs=math.inf),
    "codex": Host(report_bytes=8000),  # Older versions give up after 60 s, and cut at 10 KiB.
    "cursor": Host(),
    "visual studio code": Host(wait_secs=math.inf, report_bytes=8000),
    "vscode": Host(wait_secs=math.inf, report_bytes=8000),
    "gemini-cli": Host(wait_secs=540),
}


def host_of(client_info: object) -> Host:
    name = str(client_info.get("name", "")).lower() if isinstance(client_info, dict) else ""
    return next((host for part, host in _HOSTS.items() if part in name), Host())
