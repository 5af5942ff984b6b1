"""Every compilation of a snippet goes through here, and so through bubblewrap.

Before the first one, the sandbox is tested: the compiler is told to read a canary file and a canary variable, and must
fail to get either.
"""

import os
import sys
import tempfile
from pathlib import Path

import trio

from rust_ai_native.adapters.project import toolchain
from rust_ai_native.adapters.snippets import bubblewrap, limits
from rust_ai_native.adapters.snippets.bubblewrap import Job
from rust_ai_native.adapters.snippets.compiler import CompilerFinder, SnippetCompiler
from rust_ai_native.adapters.snippets.execution import JobOutcome, execute
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call

_HOW_TO_FIX = (
    "install bubblewrap 0.8 or later (`apt install bubblewrap`, `dnf install bubblewrap`, or from conda-forge) and "
    "util-linux, and let it make user namespaces (on Ubuntu 24.04 and later, with an AppArmor profile for bwrap)"
)
_CANARY_VARIABLE = "RUST_AI_NATIVE_CANARY"


async def sandbox_of(call: Call) -> "Sandbox":
    return call.shared(Sandbox, await call.shared(CompilerFinder).compiler())


class Sandbox:
    def __init__(self, compiler: SnippetCompiler) -> None:
        self.compiler = compiler
        self._bwrap: str | None = None
        self._test_lock = trio.Lock()
        self._slots = trio.CapacityLimiter(limits.AT_ONCE)

    async def run(self, job: Job) -> JobOutcome:
        """Time spent waiting for a slot counts against no limit."""
        bwrap = await self.working_bwrap()
        async with self._slots:
            return _require_started(await execute(bwrap, self.compiler.sysroot, job))

    async def working_bwrap(self) -> str:
        """The path of a bubblewrap that works. A failure is not remembered, so fixing it needs no restart."""
        async with self._test_lock:
            if self._bwrap is None:
                bwrap = _find_bwrap()
                await self._require_canary_hidden(bwrap)
                self._bwrap = bwrap
            return self._bwrap

    async def _require_canary_hidden(self, bwrap: str) -> None:
        secret = os.urandom(16).hex()
        with tempfile.TemporaryDirectory(prefix="rust-ai-native-") as folder:
            canary = Path(folder, "canary")
            canary.write_text(secret)
            source = f'compile_error!(include_str!(r#"{canary}"#)); compile_error!(env!("{_CANARY_VARIABLE}"));'
            job = Job(source=source.encode(), compilations=[[f"{bubblewrap.TOOLCHAIN}/bin/rustc", bubblewrap.SOURCE]])
            outcome = await execute(
                bwrap, self.compiler.sysroot, job, env={_CANARY_VARIABLE: secret}, scrap=[canary.parent]
            )
        messages = _require_started(outcome).messages.decode(errors="replace")
        if secret in messages:
            raise _refusal(f"{bwrap} let the compiler read a canary")
        if "couldn't read" not in messages or "not defined" not in messages:
            raise _refusal(f"rustc does not work inside it ({messages.strip() or outcome.limit or outcome.ending})")


def _find_bwrap() -> str:
    if sys.platform != "linux":
        raise Refusal("snippets are checked and run only inside bubblewrap, which needs Linux")
    if bwrap := toolchain.find("bwrap"):
        return os.path.abspath(bwrap)
    raise _refusal("`bwrap` is not installed")


def _require_started(outcome: JobOutcome) -> JobOutcome:
    if not outcome.sandbox_started:
        raise _refusal(outcome.stderr.decode(errors="replace").strip() or f"bubblewrap {outcome.ending}")
    return outcome


def _refusal(cause: str) -> Refusal:
    return Refusal(f"the sandbox does not work, and snippets never run without it: {cause}; {_HOW_TO_FIX}")
