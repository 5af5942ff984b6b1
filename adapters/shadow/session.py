"""Using a root's shadow: one caller at a time, whichever process it is in.

    async with open_shadow(call, wait_limit=45) as shadow:
        outcome = await shadow.check({"src/lib.rs": "..."})

The saved files are always built first, with no draft in place. That build is the slow one, so it can go on after the
call has given up; and it leaves the incremental state from which each draft's check starts.
"""

import math
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

import trio
from msgspec.structs import replace

from rust_ai_native.adapters.cargo.build import Unloadable
from rust_ai_native.adapters.cargo.dev_features import dev_dependencies_change_features
from rust_ai_native.adapters.cargo.messages import Diagnostic
from rust_ai_native.adapters.cargo.metadata import load_workspace
from rust_ai_native.adapters.cargo.selection import Selection, select_workspace
from rust_ai_native.adapters.cargo.settings import Build
from rust_ai_native.adapters.project.arguments import FeatureArguments
from rust_ai_native.adapters.shadow.budget import BuildBudget
from rust_ai_native.adapters.shadow.checking import Checker
from rust_ai_native.adapters.shadow.compiling import flags_of
from rust_ai_native.adapters.shadow.first_build import StillBuilding, run_first_build
from rust_ai_native.adapters.shadow.following import ShadowUpdater
from rust_ai_native.adapters.shadow.lock import ShadowLock
from rust_ai_native.adapters.shadow.outcome import Outcome
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call

_REFRESH_SECS = 600
"""How long the incremental state may lag behind the saved files."""


@asynccontextmanager
async def open_shadow(
    call: Call,
    features: FeatureArguments | None = None,
    wait_limit: float = math.inf,
    *,
    build: Build | None = None,
    budget: BuildBudget | None = None,
) -> AsyncIterator["Shadow"]:
    """The shadow, equal to the saved files and built. Raises `StillBuilding` after `wait_limit` seconds.

    `build` takes the place of the project's settings and of `features`. A call that takes several turns gives each
    the same `budget`.
    """
    deadline, lock = trio.current_time() + wait_limit, call.shared(ShadowLock, call.root)
    with trio.move_on_at(deadline) as waiting:
        home = await lock.acquire()
    if waiting.cancelled_caught:
        raise StillBuilding
    try:
        selection = await _select(call, features)
        follower = await call.in_thread(ShadowUpdater, call, home, selection.workspace, budget or BuildBudget())
        lock.before_unlock = follower.save
        await call.in_thread(follower.catch_up, call)
        shadow = Shadow(call, follower, replace(selection, build=build or selection.build), deadline, [])
        await shadow.build_if_due()
        yield shadow
    finally:
        lock.release()


class Shadow:
    """One caller's turn on the shadow, with one selection of packages, targets and features."""

    def __init__(
        self, call: Call, follower: ShadowUpdater, selection: Selection, deadline: float, outcomes: list[Outcome]
    ) -> None:
        self.selection = selection
        self._call = call
        self._follower = follower
        self._state = follower.state
        self._flags = flags_of(selection)
        self._deadline = deadline
        self._saved: Outcome | None = None
        """The latest check of the saved files in this turn."""
        self._outcomes = outcomes
        """Of this whole turn."""

    async def check(self, texts: Mapping[str, str | bytes | None]) -> Outcome:
        """Cargo's verdict with `texts` in place, by root-relative file. `None` removes a file."""
        drafts = {}
        for file, text in texts.items():
            path, content = str(self._call.root / file), text.encode() if isinstance(text, str) else text
            if content is None or content != self._follower.tree.content(path):
                drafts[path] = content
        if drafts:
            outcome = await Checker(self._call, self._follower, self._flags).check_drafts(drafts)
        else:
            outcome = await self._check_saved(self._call)
        self._outcomes.append(outcome)
        return outcome

    async def saved_errors(self) -> list[Diagnostic]:
        """Cargo's errors on the saved files. That there are none may be remembered from an earlier call."""
        built = self._state.builds.get(self._flags)
        if built and built.passed and built.version == self._state.version:
            return []
        return (await self._check_saved(self._call)).errors

    async def under(self, selection: Selection) -> "Shadow":
        """The same turn with another selection. After `StillBuilding`, neither may be used."""
        other = Shadow(self._call, self._follower, selection, self._deadline, self._outcomes)
        await other.build_if_due()
        return other

    async def needs_plain_build(self) -> bool:
        """Whether the libraries have other features without the dev-dependencies, and so need a check of their own."""
        return await dev_dependencies_change_features(self._call, self.selection)

    async def changed_files(self) -> list[str]:
        """The saved files that have changed since this turn began, and that its verdicts may depend on."""
        return await self._call.in_thread(self._follower.changed_by_user, self._call, self._outcomes)

    @property
    def too_large(self) -> list[str]:
        """The folders that the build may read, and that were not copied."""
        return sorted(self._state.extra.too_large - self._state.extra.needed)

    async def build_if_due(self) -> None:
        built = self._state.builds.get(self._flags)
        if built:
            # A crate that fails leaves no incremental state, so it is tried again as soon as it changes.
            may_lag = built.passed and time.time() - built.ended_at < _REFRESH_SECS
            if may_lag or built.version == self._state.version:
                return

        async def seed_and_build(call: Call) -> None:
            if built is None:
                await Checker(call, self._follower, self._flags).seed()
            await self._check_saved(call)

        lock = self._call.shared(ShadowLock, self._call.root)
        await run_first_build(self._call, lock, seed_and_build, self._deadline)

    async def _check_saved(self, call: Call) -> Outcome:
        built = self._state.builds.get(self._flags)
        if not (self._saved and built and built.version == self._state.version):
            self._saved = await Checker(call, self._follower, self._flags).check_saved()
        return self._saved


async def _select(call: Call, features: FeatureArguments | None) -> Selection:
    try:
        await load_workspace(call)
    except Refusal as refusal:
        raise Unloadable(str(refusal)) from None
    return await select_workspace(call, features)
