"""One agent's work in one project: each file that it changed, and what that file would hold without its changes."""

import os
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.authorship.contents import Content, ContentReader, carry_over
from rust_ai_native.adapters.authorship.looks import Change
from rust_ai_native.supervisor.stored import Stored

_KEPT_AGENTS = 100


class OwnFile(Struct, frozen=True):
    before: Content
    after: Content
    """As the agent left it."""
    changed_at: dict[str, int]
    """When each subagent last changed it, by its id. The main agent's id is empty."""

    @property
    def last_changed(self) -> int:
        return max(self.changed_at.values(), default=0)

    def without_the_work(self, now: Content) -> Content:
        """What others have changed since stays in."""
        return carry_over(self.after, self.before, onto=now)


class Work:
    def __init__(self, root: Path, session: str) -> None:
        self._root = os.fsencode(root)
        self._stored = Stored(root, "work", session, dict[bytes, OwnFile], most=_KEPT_AGENTS)
        self._files = self._stored.load() or {}

    def add(self, change: Change, changed_at: dict[str, int]) -> None:
        own = self._files.get(change.path) or OwnFile(change.old, change.old, {})
        self._files[change.path] = OwnFile(own.without_the_work(change.old), change.new, own.changed_at | changed_at)

    def take_over(self, other: "Work") -> None:
        """The same agent's work in another checkout. It counts here as far as the files here show it."""
        for name, own in other._files.items():
            self._files.setdefault(name.replace(other._root, self._root, 1), own)

    def last_changed(self, subagent: str | None) -> int:
        """With `None`, by the main agent or any subagent. It is 0 if there is no such work."""
        times = (item for own in self._files.values() for item in own.changed_at.items())
        return max((moment for author, moment in times if subagent in (None, author)), default=0)

    def files(self, subagent: str | None) -> dict[str, Content]:
        """By absolute path, what each file would hold without the work. A file whose work was undone is absent."""
        found, reader = {}, ContentReader()
        for name, own in self._files.items():
            if subagent is None or subagent in own.changed_at:
                now = reader.of_file(os.fsdecode(name))
                if (before := own.without_the_work(now)) != now:
                    found[os.fsdecode(name)] = before
        return found

    def forget_until(self, moment: int) -> None:
        """The work up to that moment has passed, and is now simply part of the project."""
        self._files = {name: own for name, own in self._files.items() if own.last_changed > moment}

    def save(self) -> None:
        self._stored.save_or_raise(self._files)
