"""The toolchain that compiles every snippet. It is looked up from `/`, so no project can influence the choice."""

from pathlib import Path

import trio
from msgspec import Struct

from rust_ai_native.adapters.project import toolchain
from rust_ai_native.supervisor.children import runner
from rust_ai_native.supervisor.children.command import Command, Finished, NotStarted
from rust_ai_native.supervisor.errors import Refusal

NEUTRAL_FOLDER = Path("/")


class SnippetCompiler(Struct, frozen=True):
    sysroot: Path
    version: str

    def has(self, program: str) -> bool:
        return (self.sysroot / "bin" / program).exists()

    async def ask(self, program: str, *arguments: str) -> Finished:
        """Run one of the toolchain's own programs, unconfined: only for questions that hold no source."""
        argv = [str(self.sysroot / "bin" / program), *arguments]
        return await runner.run(Command(argv, NEUTRAL_FOLDER, clear_env=True, stdout="keep", timeout=30))


class CompilerFinder:
    """Looks once. A failure is not remembered, so installing Rust fixes a server that is running."""

    def __init__(self) -> None:
        self._found: SnippetCompiler | None = None
        self._lock = trio.Lock()

    async def compiler(self) -> SnippetCompiler:
        async with self._lock:
            self._found = self._found or await _find()
            return self._found


async def _find() -> SnippetCompiler:
    sysroot = Path(await _ask_rustc("rustc", "--print", "sysroot"))
    return SnippetCompiler(sysroot, await _ask_rustc(str(sysroot / "bin" / "rustc"), "--version"))


async def _ask_rustc(*argv: str) -> str:
    finished = await runner.run(toolchain.command(NEUTRAL_FOLDER, *argv, stdout="keep", timeout=30))
    if isinstance(finished.ending, NotStarted):
        raise toolchain.missing("rustc", finished.ending.reason)
    if not finished.ok:
        said = finished.output.text().strip() or f"it {finished.ending}"
        raise Refusal(f"`rustc` finds no toolchain; install one (`rustup default stable`):\n{said}")
    return finished.stdout.decode().strip()
