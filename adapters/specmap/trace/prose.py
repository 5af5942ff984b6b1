"""A trace as Markdown, kept in the project's `.ledger/` under a key of all that it depends on."""

import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from rust_ai_native.adapters.project import toolchain
from rust_ai_native.adapters.project.documents import pretty_json
from rust_ai_native.adapters.specmap.results import Subgraph
from rust_ai_native.adapters.specmap.units import content_hash
from rust_ai_native.supervisor.children.command import NotStarted
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.files import write_atomic
from rust_ai_native.supervisor.tools.call import Call

_KIND = "explain.item"
_PRODUCER = f"{_KIND}/prose-template-1"
_EPOCH_FILES = ("Cargo.lock", "vibe.lock", "schemas/specmap.jtd.json", "vibevm.discipline.lock")


class _CachedProse(Struct):
    schema: int
    kind: str
    producer: str
    epoch: str
    inputs_hash: str
    created_at_unix: int
    body: str


class _Telemetry(Struct):
    hits: int = 0
    misses: int = 0
    rot_checks: int = 0
    rot_changed: int = 0


T = TypeVar("T", _CachedProse, _Telemetry)


def cached_prose(call: Call, graph: Subgraph) -> tuple[str, str]:
    """The prose, and a line on where it came from. A ledger that cannot be written costs only the cache."""
    epoch = _epoch(call)
    subject = content_hash(msgspec.json.encode(graph).decode())
    key = _digits(content_hash(f"v=1\nk={_KIND}\np={_PRODUCER}\ne={epoch}\ns={subject}"))
    entry = _CachedProse(1, _KIND, _PRODUCER, epoch, subject, int(time.time()), _prose(graph, epoch))
    try:
        stored, counters = call.path(f".ledger/objects/{key[:2]}/{key}"), call.path(".ledger/telemetry.json")
        with call.shared(_ledger_lock):
            telemetry = _load(counters, _Telemetry) or _Telemetry()
            if hit := _load(stored, _CachedProse):
                entry = hit
                telemetry.hits += 1
            else:
                telemetry.misses += 1
                _save(stored, entry)
            _save(counters, telemetry)
    except (OSError, Refusal) as error:
        return entry.body, f"not cached: {error}"
    source = "a cache hit" if hit else "a cache miss, computed fresh"
    return entry.body, f"{source} (epoch {_digits(epoch)[:8]}; {telemetry.hits} hit(s), {telemetry.misses} miss(es))"


def _ledger_lock() -> threading.Lock:
    return threading.Lock()


def _prose(graph: Subgraph, epoch: str) -> str:
    lines = [f"# {graph.target}", ""]
    for edge in graph.edges:
        pin = f" (pinned r{edge.pinned_r})" if edge.pinned_r else ""
        lines.append(f"- `{edge.from_symbol}` {edge.verb} {edge.uri}{pin} — {edge.file}:{edge.line}")
        if edge.reason is not None:
            lines.append(f"  deviation: {edge.reason}")
    lines += ["", *(f"Unit {unit.uri}: {unit.heading}" for unit in graph.units), ""]
    cited = dict.fromkeys(f"{edge.uri}~r{edge.pinned_r}" if edge.pinned_r else edge.uri for edge in graph.edges)
    inputs = ", ".join(cited) or "<no spec inputs>"
    lines.append(f"— provenance: computed at {inputs}, epoch {_digits(epoch)[:8]}, producer {_PRODUCER}")
    return "\n".join(lines) + "\n"


def _epoch(call: Call) -> str:
    """A hash of the lock files and the compiler's version. When it changes, no cached prose is used again."""
    text = ""
    for name in _EPOCH_FILES:
        try:
            digest = content_hash((call.root / name).read_bytes().decode(errors="replace"))
        except OSError:
            digest = "<absent>"
        text += f"{name}\n{digest}\n"
    rustc = call.run_blocking(toolchain.command(call.root, "rustc", "--version", stdout="keep", quiet=True, timeout=30))
    version = "<unknown>" if isinstance(rustc.ending, NotStarted) else rustc.stdout.decode(errors="replace").strip()
    return content_hash(f"{text}toolchain\n{version}")


def _digits(digest: str) -> str:
    return digest.removeprefix("sha256:")


def _load(path: Path, shape: type[T]) -> T | None:
    with suppress(FileNotFoundError, ValueError):
        return msgspec.json.decode(path.read_bytes(), type=shape)
    return None


def _save(path: Path, value: T) -> None:
    write_atomic(path, pretty_json(value), durable=False)
