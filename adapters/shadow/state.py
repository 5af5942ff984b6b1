"""What the shadow remembers between calls and processes. It holds no text of a draft."""

from pathlib import Path

import msgspec
from msgspec import Struct

from rust_ai_native.adapters.project.changes import MISSING, Stamp, Tracker, bare_stamp
from rust_ai_native.adapters.shadow.build_code import BuildCode
from rust_ai_native.adapters.shadow.tree import TreeListing
from rust_ai_native.supervisor import logs
from rust_ai_native.supervisor.files import remove, write_atomic


class SavedBuild(Struct):
    """The latest check of the saved files with one set of flags."""

    version: bytes
    ended_at: float
    passed: bool


class ExtraPaths(Struct):
    """What is copied although git ignores it, or it lies outside the workspace."""

    packages: set[str] = set()
    """Cargo asked for these."""
    compiled: set[str] = set()
    """rustc asked for these."""
    after_failure: set[str] = set()
    """A build script or a macro failed without these."""
    named: set[str] = set()
    """A build script or a macro spells or watches these."""
    too_large: set[str] = set()
    """Spelled too, and left out."""
    configured: set[str] = set()
    """Cargo's `[env]` names these."""
    read_in_place: set[str] = set()
    """It names these too, which are too large to copy."""

    @property
    def needed(self) -> set[str]:
        """Copied whole, whatever git ignores in them."""
        return self.compiled | self.after_failure | self.named | self.configured


class ShadowState(Struct):
    workspace: str = ""
    configuration: Tracker = msgspec.field(default_factory=Tracker)
    """The files at and above the root that shape the build."""
    listing: TreeListing = msgspec.field(default_factory=TreeListing)
    version: bytes = b""
    """Changes whenever a file of the copy does. Empty while the copy cannot be trusted."""
    extra: ExtraPaths = msgspec.field(default_factory=ExtraPaths)
    build_code: BuildCode = msgspec.field(default_factory=BuildCode)
    originals: Tracker = msgspec.field(default_factory=Tracker)
    """The files that rustc reads past the shadow, by an absolute path."""
    original_readers: dict[str, set[str]] = {}
    """The packages that read each of those."""
    builds: dict[tuple[str, ...], SavedBuild] = {}
    """By cargo's flags. Emptied when a slow build may be due."""
    needs_plain_build: dict[tuple[str, ...], bool] = {}
    """By cargo's flags, whether dev-dependencies change the features of a library."""
    may_seed: bool = True

    def expect_slow_build(self) -> None:
        self.builds.clear()
        self.needs_plain_build.clear()


class StateFile:
    """A root's state, kept decoded for as long as no other process writes it. Use it only with the shadow locked."""

    def __init__(self, root: Path) -> None:
        self._state = ShadowState()
        self._stamp: Stamp = MISSING
        self._encoded = b""

    def load(self, home: Path) -> ShadowState:
        self._path = home / "state"
        stamp = bare_stamp(self._path)
        if stamp != self._stamp or stamp == MISSING:
            try:
                self._encoded = self._path.read_bytes()
                self._state = msgspec.msgpack.decode(self._encoded, type=ShadowState)
            except (OSError, msgspec.DecodeError):
                self._state, self._encoded = ShadowState(), b""
            self._stamp = stamp
        return self._state

    def withdraw(self) -> None:
        """Until the next `save`. Should we die among the copies, the next caller then starts afresh."""
        remove(self._path)
        self._encoded = b""

    def save(self) -> None:
        try:
            if (encoded := msgspec.msgpack.encode(self._state)) != self._encoded:
                write_atomic(self._path, encoded, durable=False)
                self._encoded, self._stamp = encoded, bare_stamp(self._path)
        except (OSError, UnicodeEncodeError) as error:
            self.withdraw()
            logs.event("shadow.forgotten", "warning", reason=str(error))
