"""Running cargo in the shadow again for as long as a failure, or a success, may be the shadow's own doing."""

import os
import time
from contextlib import suppress
from functools import partial

import trio

from rust_ai_native.adapters.cargo import seeding
from rust_ai_native.adapters.cargo.build import Unloadable
from rust_ai_native.adapters.shadow import extras, missing, traces
from rust_ai_native.adapters.shadow.drafting import check_drafts
from rust_ai_native.adapters.shadow.following import Drafted, ShadowUpdater
from rust_ai_native.adapters.shadow.outcome import Outcome
from rust_ai_native.adapters.shadow.state import SavedBuild
from rust_ai_native.supervisor import logs
from rust_ai_native.supervisor.files import remove
from rust_ai_native.supervisor.tools.call import Call

_BAD_METADATA = ("E0460", "E0514", "E0786")
"""A dependency's artifact is of another build or compiler, or is corrupt."""


class Checker:
    """Checks with one set of cargo's flags."""

    def __init__(self, call: Call, follower: ShadowUpdater, flags: tuple[str, ...]) -> None:
        self._call = call
        self._follower = follower
        self._flags = flags
        self._state = follower.state

    async def seed(self) -> None:
        call, compiler = self._call, self._follower.compiler
        start = partial(compiler.check, call, self._flags)
        if self._state.may_seed:
            with suppress(Unloadable):  # Seeding only saves time. The build will meet the same fault.
                units = await seeding.seed(call, compiler.target, self._follower.workspace, start)
                logs.event("shadow.seeded", units=units)

    async def check_saved(self) -> Outcome:
        state = self._state
        outcome = await self._settled({})
        await self._call.in_thread(traces.keep_incremental_state, self._follower.home)
        state.builds[self._flags] = SavedBuild(state.version, time.time(), outcome.passed)
        return outcome

    async def check_drafts(self, drafts: Drafted) -> Outcome:
        needed = self._state.extra.needed
        outcome = await self._settled(drafts)
        if self._state.extra.needed != needed:
            # The next build of the saved files tells whether they need these too.
            self._state.builds.pop(self._flags, None)
        return outcome

    async def _settled(self, drafts: Drafted) -> Outcome:
        """Build again after each thing that was put right in the shadow. The call's budget bounds the runs."""
        call, follower, extra = self._call, self._follower, self._state.extra
        is_wiped = False
        try:
            while True:
                try:
                    outcome = await self._run(drafts)
                except Unloadable as error:
                    if await call.in_thread(extras.add_packages, call, follower, str(error)):
                        continue
                    raise
                if not is_wiped and self._has_bad_artifacts(outcome):
                    self._state.may_seed, is_wiped = False, True
                    self._state.expect_slow_build()
                    await call.in_thread(remove, follower.compiler.target)
                elif await call.in_thread(extras.add_needed, call, follower, outcome, drafts):
                    continue
                elif not await self._lend_after(outcome):
                    return outcome
        finally:
            if extra.lent:
                take_back = partial(extras.take_back_lent, call, follower, keeps_what_was_read=not drafts)
                with trio.CancelScope(shield=True):
                    await call.in_thread(take_back)

    async def _lend_after(self, outcome: Outcome) -> bool:
        """Say whether the build is worth another try, with files that it has not asked for."""
        follower, extra = self._follower, self._state.extra
        if follower.has_lent_in_vain or not missing.has_failed_build_code(outcome.errors):
            return False
        if extra.lent:
            follower.has_lent_in_vain = True
            return False
        await self._call.in_thread(extras.lend_the_rest, self._call, follower)
        return bool(extra.lent)

    async def _run(self, drafts: Drafted) -> Outcome:
        call, follower = self._call, self._follower
        if "--locked" in self._flags:
            # Cargo must not find a lock file that it once made here.
            for path in follower.compiler.lock_files:
                if not os.path.exists(path):
                    remove(follower.tree.mirror(path))
        if drafts:
            return await check_drafts(call, follower, self._flags, drafts)
        return await follower.compiler.check(call, self._flags)

    def _has_bad_artifacts(self, outcome: Outcome) -> bool:
        # Generated code that we seeded may name a file in the user's target folder, which has been cleaned.
        users = f"{self._follower.workspace.built}/"
        names_users_folder = self._state.may_seed and any(users in error.rendered for error in outcome.errors)
        return names_users_folder or any(error.code in _BAD_METADATA for error in outcome.errors)
