"""What the shadow remembers between calls and processes. It holds no text of a draft."""

import msgspec
from msgspec import Struct

from rust_ai_native.adapters.project.changes import Tracker
from rust_ai_native.adapters.shadow.tree import TreeListing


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
    lent: set[str] = set()
    """These are there for one build, to see whether it failed for want of them."""
    named: set[str] = set()
    """A build script watches these, or a macro is told of them."""
    too_large: set[str] = set()
    """A macro is told of these too, which are left out."""
    configured: set[str] = set()
    """Cargo's `[env]` or our `inputs` name these."""
    read_in_place: set[str] = set()
    """`[env]` names these too, which are too large to copy."""

    @property
    def needed(self) -> set[str]:
        """Copied whole, whatever git ignores in them."""
        return self.compiled | self.after_failure | self.lent | self.named | self.configured


class ShadowState(Struct):
    workspace: str = ""
    configuration: Tracker = msgspec.field(default_factory=Tracker)
    """The files at and above the root that shape the build."""
    listing: TreeListing = msgspec.field(default_factory=TreeListing)
    version: bytes = b""
    """Changes whenever a file of the copy does. Empty while the copy cannot be trusted."""
    extra: ExtraPaths = msgspec.field(default_factory=ExtraPaths)
    originals_read: set[str] = set()
    """The files that rustc reads past the shadow, by an absolute path."""
    originals: Tracker = msgspec.field(default_factory=Tracker)
    """Their stamps."""
    builds: dict[tuple[str, ...], SavedBuild] = {}
    """By cargo's flags. Emptied when a slow build may be due."""
    may_seed: bool = True

    def expect_slow_build(self) -> None:
        self.builds.clear()
