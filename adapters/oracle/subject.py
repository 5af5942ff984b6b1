"""Putting one file before the analyzer, and knowing how much of it the analyzer can see."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct

from rust_ai_native.adapters.oracle import modules
from rust_ai_native.adapters.oracle.arguments import text_of
from rust_ai_native.adapters.project.paths import SETTINGS
from rust_ai_native.lsp.analyzer import Analyzer
from rust_ai_native.lsp.messages import Link, Problem, Problems
from rust_ai_native.lsp.text import DocumentText
from rust_ai_native.supervisor.errors import Refusal

# Said of any edit to a macro's crate, a draft too. Saved edits are rebuilt before the next answer.
_HARMLESS = "Proc-macros and/or build scripts have changed and need to be rebuilt."
_FIXES = {
    "sysroot": "run `rustup component add rust-src`",
    "Cargo metadata": "run `cargo fetch`, fix what it names, then `touch Cargo.toml`",
}


class Subject(Struct, frozen=True):
    """The file that an operation is about, as the analyzer now holds it."""

    analyzer: Analyzer
    root: Path
    file: str
    text: DocumentText
    drafts: dict[str, str]

    @property
    def path(self) -> Path:
        return self.root / self.file

    async def ask(self, method: str, line: int, character: int, shape: Any) -> Any:
        return await self.analyzer.ask_at(method, self.path, self.text.theirs(line, character), shape)

    async def problems(self) -> list[Problem]:
        params = {"textDocument": {"uri": self.path.as_uri()}}
        report: Problems = await self.analyzer.ask("textDocument/diagnostic", params, Problems)
        return report.items

    async def parent(self) -> Path | None:
        """The file that declares it, or the manifest for a crate's root; `None` if it is in no crate."""
        found = await self.ask("experimental/parentModule", 1, 0, list[Link] | None)
        return found[0].location.path if found else None

    async def linked_as(self, link: str) -> "Subject | None":
        """The same under the name of a symlink to it, if it is in no crate under its own."""
        if link == self.file or (self.root / link).resolve() != self.path or await self.parent():
            return None
        return await focus(self.analyzer, self.root, link, self.drafts | {link: self.text.content})

    async def declared(self) -> "Subject | None":
        """The same with a `mod` for it, if it is in no crate for want of one."""
        if await self.parent() or not (added := modules.declarations(self.root, self.file, self.drafts)):
            return None
        return await focus(self.analyzer, self.root, self.file, self.drafts | added)

    async def unchecked(self) -> str | None:
        if (unbuilt := self.analyzer.launch.unbuilt) and _package_of(self.path) in unbuilt:
            return (
                f"`{self.file}` is in a package that {SETTINGS} excludes, so its macros and generated code are "
                "not built; take it out of `exclude`"
            )
        if await self.parent():
            return None
        return (
            f"`{self.file}` is part of no crate that the analyzer sees: no `mod` reaches it, a `cfg` turns it off, or "
            f"it is a new target that is not saved; declare or save it, or enable its feature in {SETTINGS}"
        )

    async def failed_macro(self) -> str | None:
        for problem in await self.problems():
            if problem.code == "macro-error":
                return f"the macro at {self.file}:{problem.range.start.line + 1} is not expanded ({problem.message})"
        return None

    async def require_analysed(self, line: int, character: int) -> None:
        """Refuse if an empty answer about this place may only mean that the analyzer cannot see it."""
        if reason := await self.unchecked() or health_warning(self.analyzer):
            raise Refusal(f"no answer: {reason}")
        here = self.text.theirs(line, character)
        for problem in await self.problems():
            if problem.code == "inactive-code" and problem.range.start <= here < problem.range.end:
                place = f"{self.file}:{line}:{character}"
                raise Refusal(f"no answer at {place}: {problem.message}; set features in {SETTINGS}")
        if reason := await self.failed_macro():
            raise Refusal(f"no answer: {reason}; run `cargo check`, and fix what it names")


async def focus(analyzer: Analyzer, root: Path, file: str, drafts: Mapping[str, str]) -> Subject:
    """Lay `drafts` over the disk, and with them a `mod` for each new file that needs one."""
    shown = {name: text_of(root, name, text) for name, text in {file: None, **drafts}.items()}
    for name in [name for name in shown if not (root / name).exists()]:
        shown |= modules.declarations(root, name, shown)
    await analyzer.show({root / name: text for name, text in shown.items()})
    return Subject(analyzer, root, file, analyzer.text(root / file), shown)


def health_warning(analyzer: Analyzer) -> str | None:
    """What keeps a loaded analyzer from seeing everything, and the fix."""
    said = " ".join((analyzer.status.message or "").replace(_HARMLESS, "").split())
    if analyzer.status.health == "ok" or not said:
        return None
    said = re.sub(r" ?Please refer to the language server logs[^.]*\.| Stack backtrace:.*", "", said)[:600]
    check = "cargo check --locked" if "--locked" in analyzer.launch.options["cargo"]["extraArgs"] else "cargo check"
    fix = next((fix for sign, fix in _FIXES.items() if sign in said), f"run `{check}`, and fix what it names")
    return f"rust-analyzer is degraded ({said}); {fix}"


def _package_of(path: Path) -> Path | None:
    return next((folder for folder in path.parents if (folder / "Cargo.toml").is_file()), None)
