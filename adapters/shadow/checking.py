"""Running cargo in the shadow again for as long as a failure, or a success, may be the shadow's own doing."""

import os
import time
from functools import partial

from rust_ai_native.adapters.cargo.build import Unloadable
from rust_ai_native.adapters.shadow import extras, missing, seeding, traces
from rust_ai_native.adapters.shadow.drafting import check_drafts
from rust_ai_native.adapters.shadow.following import Drafted, ShadowUpdater
from rust_ai_native.adapters.shadow.outcome import Outcome
from rust_ai_native.adapters.shadow.state import SavedBuild
from rust_ai_native.supervisor import logs
from rust_ai_native.supervisor.files import remove
from rust_ai_native.supervisor.tools.call import Call

_BAD_METADATA = ("E0460", "E0514", "E0786")
"""A dependency's artifact is of another build or compiler, or is corrupt."""
_MOST_TRIED_ALONE = 8
_REMEMBERED_BUILDS = 16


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
        while self._state.may_seed:
            try:
                users = self._follower.workspace.built
                units = await seeding.seed(call, compiler.target, users, compiler.packages.fetched, start)
                return logs.event("shadow.seeded", units=units)
            except Unloadable as error:
                if not await call.in_thread(extras.add_packages, call, self._follower, str(error)):
                    raise

    async def check_saved(self) -> Outcome:
        state = self._state
        outcome = await self._settled({})
        await self._call.in_thread(traces.keep_incremental_state, self._follower.home)
        state.builds.pop(self._flags, None)
        state.builds[self._flags] = SavedBuild(state.version, time.time(), outcome.passed)
        if len(state.builds) > _REMEMBERED_BUILDS:
            del state.builds[next(iter(state.builds))]
        return outcome

    async def check_drafts(self, drafts: Drafted) -> Outcome:
        needed = self._state.extra.needed
        outcome = await self._settled(drafts)
        if self._state.extra.needed != needed:
            # The next build of the saved files tells whether they need these too.
            self._state.builds.pop(self._flags, None)
        return outcome

    async def _settled(self, drafts: Drafted) -> Outcome:
        call, follower = self._call, self._follower
        is_wiped = has_tried_ignored = False
        while True:
            outcome = await self._run(drafts)
            if not is_wiped and self._has_bad_artifacts(outcome):
                self._state.may_seed, is_wiped = False, True
                self._state.expect_slow_build()
                await call.in_thread(remove, follower.compiler.target)
            elif await call.in_thread(extras.add_needed, call, follower, outcome, drafts):
                continue
            elif has_tried_ignored or not await self._find_unspelled(outcome, drafts):
                return outcome
            else:
                has_tried_ignored = True

    async def _run(self, drafts: Drafted) -> Outcome:
        call, follower = self._call, self._follower
        if "--locked" in self._flags:
            # Cargo must not find a lock file that it once made here.
            for path in follower.compiler.lock_files:
                if not os.path.exists(path):
                    remove(follower.tree.mirror(path))
        while True:
            try:
                if drafts:
                    return await check_drafts(call, follower, self._flags, drafts)
                return await follower.compiler.check(call, self._flags)
            except Unloadable as error:
                if not await call.in_thread(extras.add_packages, call, follower, str(error)):
                    raise

    def _has_bad_artifacts(self, outcome: Outcome) -> bool:
        # Generated code that we seeded may name a file in the user's target folder, which has been cleaned.
        users = f"{self._follower.workspace.built}/"
        names_users_folder = self._state.may_seed and any(users in error.rendered for error in outcome.errors)
        return names_users_folder or any(error.code in _BAD_METADATA for error in outcome.errors)

    async def _find_unspelled(self, outcome: Outcome, drafts: Drafted) -> bool:
        """Give a failed build script or macro its package's ignored files, and keep those without which it fails."""
        call, follower, known = self._call, self._follower, self._state.extra.after_failure
        if not (failed := missing.packages_with_failed_code(follower.tree, outcome.errors)):
            return False
        candidates = await call.in_thread(extras.unspelled_candidates, follower, failed)

        async def suffice(paths: set[str]) -> bool:
            await call.in_thread(extras.set_after_failure, call, follower, known | paths)
            errors = (await self._run(drafts)).errors
            return not failed <= missing.packages_with_failed_code(follower.tree, errors)

        try:
            kept = candidates if candidates and await suffice(candidates) else set()
            for path in sorted(kept)[:_MOST_TRIED_ALONE]:
                if len(kept) > 1 and await suffice(kept - {path}):
                    kept = kept - {path}
        except BaseException:
            self._state.extra.after_failure = known  # The next caller removes the copies.
            raise
        await call.in_thread(extras.set_after_failure, call, follower, known | kept)
        return bool(kept)
