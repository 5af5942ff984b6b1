"""The only door to the compiler for submitted source: bubblewrap, once it has kept a canary out of reach."""

import os
import sys
import tempfile
from pathlib import Path

import trio

from rust_ai_native.adapters.project import toolchain
from rust_ai_native.adapters.snippets import jail, limits
from rust_ai_native.adapters.snippets.compiler import Compiler, Finder
from rust_ai_native.adapters.snippets.execution import Outcome, execute
from rust_ai_native.adapters.snippets.jail import Job
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call

RECIPE = (
    "install bubblewrap 0.8 or later (`apt install bubblewrap`, `dnf install bubblewrap`, or from conda-forge) and "
    "util-linux, and let it make user namespaces (on Ubuntu 24.04 and later, with an AppArmor profile for bwrap)"
)
_VARIABLE = "RUST_AI_NATIVE_CANARY"


async def sandbox_of(call: Call) -> "Sandbox":
    return call.shared(Sandbox, await call.shared(Finder).compiler())


class Sandbox:
    def __init__(self, compiler: Compiler) -> None:
        self.compiler = compiler
        self._proven: str | None = None
        self._proving = trio.Lock()
        self._places = trio.CapacityLimiter(limits.AT_ONCE)

    async def run(self, job: Job) -> Outcome:
        """Time spent waiting for a place counts against no limit."""
        bwrap = await self.prove()
        async with self._places:
            return _entered(await execute(bwrap, self.compiler.sysroot, job))

    async def prove(self) -> str:
        """The path of a bubblewrap that works. A failure is not remembered, so the recipe needs no restart."""
        async with self._proving:
            if self._proven is None:
                bwrap = _find_bwrap()
                await self._hide_canary(bwrap)
                self._proven = bwrap
            return self._proven

    async def _hide_canary(self, bwrap: str) -> None:
        secret = os.urandom(16).hex()
        with tempfile.TemporaryDirectory(prefix="rust-ai-native-") as folder:
            canary = Path(folder, "canary")
            canary.write_text(secret)
            source = f'compile_error!(include_str!(r#"{canary}"#)); compile_error!(env!("{_VARIABLE}"));'
            job = Job(source=source.encode(), compilations=[[f"{jail.TOOLCHAIN}/bin/rustc", jail.SOURCE]])
            outcome = await execute(bwrap, self.compiler.sysroot, job, env={_VARIABLE: secret}, scrap=[canary.parent])
        said = _entered(outcome).messages.decode(errors="replace")
        if secret in said:
            raise _refusal(f"{bwrap} let the compiler read a canary")
        if "couldn't read" not in said or "not defined" not in said:
            raise _refusal(f"rustc does not work inside it ({said.strip() or outcome.limit or outcome.ending})")


def _find_bwrap() -> str:
    if sys.platform != "linux":
        raise Refusal("snippets are checked and run only inside bubblewrap, which needs Linux")
    if bwrap := toolchain.find("bwrap"):
        return os.path.abspath(bwrap)
    raise _refusal("`bwrap` is not installed")


def _entered(outcome: Outcome) -> Outcome:
    if not outcome.entered:
        raise _refusal(outcome.stderr.decode(errors="replace").strip() or f"bubblewrap {outcome.ending}")
    return outcome


def _refusal(cause: str) -> Refusal:
    return Refusal(f"the sandbox does not work, and snippets never run without it: {cause}; {RECIPE}")
