"""The loosenings that a person has allowed.

They are kept outside the project, where no edit of it reaches, and the floor goes on listing them. Each holds
for one wording on one earlier text of one file, so it allows nothing else and lapses once the change is the base.
"""

import hashlib
from pathlib import Path

from msgspec import Struct

from rust_ai_native.supervisor.files import write_atomic
from rust_ai_native.supervisor.kept import kept_folder, make_kept_folder


class Loosening(Struct, frozen=True):
    line: str
    """As the floor lists it."""
    earlier: bytes
    """What its file held at the revision, if that changed."""

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.line.encode(errors="replace") + b"\0" + self.earlier).hexdigest()


def is_allowed(root: Path, loosening: Loosening) -> bool:
    return (kept_folder(root, "allowed") / loosening.digest).exists()


def allow(root: Path, loosening: Loosening) -> None:
    write_atomic(make_kept_folder(root, "allowed") / loosening.digest, loosening.line.encode(errors="replace"))
