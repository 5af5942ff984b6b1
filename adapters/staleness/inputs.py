"""Whether a project changed under a run, so that an old verdict is never given as current.

While a run lasts, its tests may write anything, so only sources, manifests, configuration, specs and baselines count.
Once it has ended, every file does. A later call is also kept from a run if anything else that rustc read has changed:
an included file, or a crate outside the root.
"""

import hashlib
import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from rust_ai_native.adapters.cargo.freshness import files_read, local_units
from rust_ai_native.adapters.cargo.metadata import LastSeen
from rust_ai_native.adapters.project.changes import Stamp, bare_stamp
from rust_ai_native.adapters.project.tree import contents_of
from rust_ai_native.supervisor.tools.call import Call

_SETTINGS = re.compile(
    r"(^|/)(Cargo\.(toml|lock)|\.?(rustfmt|clippy)\.toml|rust-toolchain(\.toml)?|\.cargo/config(\.toml)?|nextest\.toml)$"
    r"|^(conform|specmap|rust-ai-native)\.toml$|^specmap\.json$|baseline\.json$|\.jtd\.json$|^spec/|^discipline/registry/"
)
_COMPILED = re.compile(r"(^|/)(src|tests|examples|benches)/|(^|/)build\.rs$")
_CLOCK_GRAIN_NS = 50_000_000
"""File times come from a coarse clock, so a file this fresh can change again and keep its stamp."""


class ProjectInputs:
    def __init__(self, call: Call) -> None:
        self._call = call
        self._started = time.time_ns()
        self._digests = call.shared(_Digests, call.root)
        self._at_start = self._digests.of(self._stamps())
        self._at_end: dict[str, Stamp] | None = None

    def settle(self) -> list[str]:
        self._at_end = self._stamps()
        return self._changed_since_start(self._at_end)

    def changed(self) -> list[str]:
        if compiled := self._other_compiled_changes():
            return compiled
        now = self._stamps()
        if self._at_end is None:
            return self._changed_since_start(now)
        return [path for path in _differing(self._at_end, now) if not path.endswith((".log", ".jsonl"))]

    def _other_compiled_changes(self) -> list[str]:
        if not (workspace := self._call.shared(LastSeen, self._call.root).workspace):
            return []
        read = {file for unit in local_units(workspace) for file in files_read(workspace, unit)}
        read |= {f"{workspace.workspace_root}/Cargo.toml", *(package.manifest_path for package in workspace.members)}
        others = {file for file in read if not file.startswith(f"{workspace.built}/")}
        others -= {f"{self._call.root}/{path}" for path in self._at_start}
        changes = {file: at for file in others if (at := bare_stamp(file).changed) > self._started}
        return sorted(file for file, at in changes.items() if not self._is_generated(at))

    def _changed_since_start(self, stamps: dict[str, Stamp]) -> list[str]:
        changed = _differing(self._at_start, self._digests.of(stamps))
        return [path for path in changed if path not in stamps or not self._is_own_work(path, stamps[path].changed)]

    def _is_own_work(self, path: str, changed_at: int) -> bool:
        if path not in self._at_start and (path.endswith("Cargo.lock") or not _matters_when_new(path)):
            return True
        if changed_at <= self._call.journal.written.get(self._call.root / path, 0):
            return True
        return path.endswith(".rs") and self._is_generated(changed_at)

    def _is_generated(self, changed_at: int) -> bool:
        return any(start <= changed_at <= end for start, end in self._build_script_runs())

    def _build_script_runs(self) -> Iterator[tuple[int, int]]:
        """When the members' build scripts ran, as some generate sources. Cargo writes a file before and after each."""
        if not (workspace := self._call.shared(LastSeen, self._call.root).workspace):
            return
        built = workspace.built
        for package in workspace.members:
            for pattern in (f"*/build/{package.name}-*/root-output", f"*/*/build/{package.name}-*/root-output"):
                for ended in built.glob(pattern):
                    with suppress(OSError):
                        yield ended.with_name("invoked.timestamp").stat().st_mtime_ns, ended.stat().st_ctime_ns

    def _stamps(self) -> dict[str, Stamp]:
        root = self._call.root
        files = contents_of(self._call, [str(root)]).files if (root / "Cargo.toml").exists() else set()
        return {os.path.relpath(file, root): bare_stamp(file) for file in files}


class _Digests:
    """Content hashes of the inputs among some files, kept across runs for as long as a file's stamp stands."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._known: dict[str, tuple[Stamp, bytes]] = {}

    def of(self, stamps: dict[str, Stamp]) -> dict[str, bytes]:
        settled = time.time_ns() - _CLOCK_GRAIN_NS
        known, digests = self._known, {}
        for path, stamp in stamps.items():
            if (entry := known.get(path)) and entry[0] == stamp:
                digests[path] = entry[1]
            elif path.endswith(".rs") or _SETTINGS.search(path):
                with suppress(OSError):
                    digests[path] = hashlib.sha256((self._root / path).read_bytes()).digest()
        self._known = {
            path: (stamps[path], digest) for path, digest in digests.items() if stamps[path].changed < settled
        }
        return digests


def _matters_when_new(path: str) -> bool:
    """Tests leave Rust files about (trybuild, code generators), but not where cargo looks for targets and modules."""
    return not path.endswith(".rs") or bool(_COMPILED.search(path))


def _differing(before: Mapping[str, object], after: Mapping[str, object]) -> list[str]:
    return sorted(path for path in before.keys() | after.keys() if before.get(path) != after.get(path))
