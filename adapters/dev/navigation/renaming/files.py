"""The bytes that a rename leaves in each file: formatted if the file was, and with its own BOM and line ends."""

import os
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from rust_ai_native.adapters.dev.navigation.renaming.plan import RenamePlan
from rust_ai_native.adapters.project import toolchain
from rust_ai_native.adapters.project.editing import read_for_edit
from rust_ai_native.adapters.project.manifests import edition_of
from rust_ai_native.supervisor.tools.call import Call


class ChangedFile(Struct, frozen=True):
    old_path: Path
    new_path: Path
    before: bytes = b""
    after: bytes = b""
    """Both are empty if it only moves."""


async def formatted_texts(call: Call, plan: RenamePlan) -> dict[Path, str]:
    """Each edited file's new text. One that rustfmt would change already is not formatted, to keep the diff small."""
    texts = {}
    for path in plan.rewrite.replacements:
        saved, edited = plan.rewrite.saved[path], plan.rewrite.edited(path).text
        formatted = await _formatted(call, path, edited) if path.suffix == ".rs" else edited
        if formatted and formatted != edited and await _formatted(call, path, saved) == saved:
            edited = formatted
        texts[path] = edited
    return texts


async def _formatted(call: Call, path: Path, text: str) -> str | None:
    """Given text, rustfmt looks for its settings from the working folder, and follows no `mod`."""
    argv = (os.environ.get("RUSTFMT") or "rustfmt", f"--edition={edition_of(path)}", "--config=newline_style=Unix")
    finished = await call.run(toolchain.command(path.parent, *argv, stdin=text.encode(), stdout="keep", quiet=True))
    return finished.stdout.decode() if finished.ok else None


def changed_files(plan: RenamePlan, texts: dict[Path, str]) -> list[ChangedFile]:
    """It blocks."""
    files = []
    for path in plan.rewrite.files:
        file = ChangedFile(path, plan.rewrite.new_path(path))
        if path in texts:
            original = read_for_edit(path)
            if original.content is None or original.text != plan.rewrite.saved[path]:
                raise plan.refusal(f"{plan.file(path)} changed during the call; ask again")
            file = replace(file, before=original.content, after=original.encoded(texts[path]))
        files.append(file)
    return files
