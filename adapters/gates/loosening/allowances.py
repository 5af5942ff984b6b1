"""The loosenings that a person has allowed.

They are kept in the user's cache, where no edit of the project reaches, and the floor goes on listing them. Each holds
for one wording on one earlier text of one file, so it allows nothing else and lapses once the change is the base.
"""

import hashlib
from pathlib import Path

from msgspec import Struct

from rust_ai_native.supervisor.cache import project_cache, project_folder
from rust_ai_native.supervisor.files import write_atomic

_PART = "allowed"


class Loosening(Struct, frozen=True):
    line: str
    """As the floor lists it."""
    earlier: bytes
    """What its file held at the revision, if that changed."""

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.line.encode(errors="replace") + b"\0" + self.earlier).hexdigest()


def is_allowed(root: Path, loosening: Loosening) -> bool:
    return (project_folder(root) / _PART / loosening.digest).exists()


def allow(root: Path, loosening: Loosening) -> None:
    write_atomic(project_cache(root, _PART) / loosening.digest, loosening.line.encode(errors="replace"))
