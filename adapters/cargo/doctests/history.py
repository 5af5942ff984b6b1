"""What rustdoc itself has said of each doctest's text, under one toolchain and one set of flags."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import Literal

from rust_ai_native.adapters.cargo.doctests.extraction import Doctest
from rust_ai_native.adapters.cargo.doctests.invocation import Invocation
from rust_ai_native.adapters.project.changes import bare_stamp
from rust_ai_native.supervisor import locks
from rust_ai_native.supervisor.cache import project_cache
from rust_ai_native.supervisor.files import remove
from rust_ai_native.supervisor.stored import Stored

Standing = Literal["trusted", "rustdoc only", "ignored"]
"""`trusted`: it has passed under rustdoc. `rustdoc only`: it has too, but has failed when we compiled or ran it."""
_KEPT_FOLDERS = 8
"""For each package: one for each set of features in use, and some that a new dependency or toolchain has outdated."""
_KEPT_HISTORIES = 2000
_KEPT_FORMER_TEXTS = 1000
"""Doctests that are gone may come back, with another branch."""


class DoctestHistory:
    def __init__(self, root: Path, invocation: Invocation) -> None:
        # The arguments name each dependency by a hash of its version, its features and the compiler.
        identity = repr((invocation.rustdoc, bare_stamp(invocation.rustdoc), invocation.arguments))
        package_folder = project_cache(root, "doctests") / invocation.package.name
        self.folder = package_folder / hashlib.sha256(identity.encode()).hexdigest()[:16]
        """Whoever compiles here holds its lock."""
        self._stored = Stored(root, "trusted", identity, dict[str, Standing], most=_KEPT_HISTORIES)
        self._standings = self._stored.load() or {}
        self.folder.mkdir(parents=True, exist_ok=True)
        os.utime(self.folder)
        _remove_least_used(package_folder)

    def standing(self, doctest: Doctest) -> Standing | None:
        return "ignored" if doctest.fence.ignore == "All" else self._standings.get(doctest.digest)

    def add(self, learned: dict[str, Standing], present: list[Doctest]) -> None:
        """`learned` is by digest."""
        standings = self._standings | learned
        digests = {each.digest for each in present}
        former = [digest for digest in standings if digest not in digests]
        for digest in former[:-_KEPT_FORMER_TEXTS]:
            del standings[digest]
        self._save(standings)

    def distrust(self, digests: set[str]) -> None:
        """rustdoc has failed these, and a bundle may not. From edition 2024 a doctest's neighbours can be the cause."""
        self._save({digest: each for digest, each in self._standings.items() if digest not in digests})

    def _save(self, standings: dict[str, Standing]) -> None:
        self._standings = standings
        try:
            self._stored.save_or_raise(standings)
        except OSError:
            self._stored.forget()  # With no history, a full disk costs only speed.


def _remove_least_used(package_folder: Path) -> None:
    folders = sorted(package_folder.iterdir(), key=lambda each: bare_stamp(each).modified)
    for folder in folders[:-_KEPT_FOLDERS]:
        with suppress(OSError), locks.attempt(locks.open_folder(folder)) as is_unused:
            if is_unused:
                remove(folder)
