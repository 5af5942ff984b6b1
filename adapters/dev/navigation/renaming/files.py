"""The bytes that a rename leaves in each file: formatted if the file was, and with its own BOM and line ends."""

from difflib import SequenceMatcher
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.dev.navigation.renaming.patches import Texts, lines_of
from rust_ai_native.adapters.dev.navigation.renaming.plan import RenamePlan
from rust_ai_native.adapters.gates.moved import renamed_baselines
from rust_ai_native.adapters.project import toolchain
from rust_ai_native.adapters.project.manifests import edition_of
from rust_ai_native.adapters.source.moves import Moves
from rust_ai_native.supervisor.tools.call import Call

_BOM = "\ufeff"


class ChangedFile(Struct, frozen=True):
    old_path: Path
    new_path: Path
    texts: Texts | None
    """`None` if it only moves."""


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
    argv = (toolchain.rustfmt(), f"--edition={edition_of(path)}", "--config=newline_style=Unix")
    finished = await call.run(toolchain.command(path.parent, *argv, stdin=text.encode(), stdout="keep", quiet=True))
    return finished.stdout.decode() if finished.ok else None


def changed_files(plan: RenamePlan, texts: dict[Path, str]) -> list[ChangedFile]:
    """It blocks."""
    rewrite = plan.rewrite
    return [
        ChangedFile(path, rewrite.new_path(path), _lines(plan, path, texts[path]) if path in texts else None)
        for path in rewrite.files
    ]


def changed_baselines(call: Call, plan: RenamePlan) -> list[ChangedFile]:
    """What was accepted in a file follows it. It blocks."""
    moved = {plan.file(old): plan.file(new) for old, new in plan.rewrite.moves.items() if old.suffix == ".rs"}
    files = []
    for original, content in renamed_baselines(call, Moves(call.root, moved)) if moved else ():
        before = lines_of((original.content or b"").decode())
        files.append(ChangedFile(original.path, original.path, (before, _paired(before, lines_of(content.decode())))))
    return files


def _lines(plan: RenamePlan, path: Path, text: str) -> Texts:
    on_disk = path.read_bytes().decode(errors="surrogateescape")
    saved = plan.rewrite.saved[path]
    if on_disk.removeprefix(_BOM).replace("\r\n", "\n") != saved:
        raise plan.refusal(f"{plan.file(path)} changed during the call, or is not UTF-8; save it, and ask again")
    before, edited = lines_of(on_disk), lines_of(plan.rewrite.edited(path).text)
    # Replacing names seldom adds or drops a line, and difflib is slow to pair thousands of changed ones.
    after = _paired(edited if len(edited) == len(before) else lines_of(saved), lines_of(text))
    end = "\n"
    for row, line in enumerate(before):
        if line.endswith("\n"):
            end = "\r\n" if line.endswith("\r\n") else "\n"
        after[row] = after[row].replace("\n", end)
    if on_disk.startswith(_BOM):
        first = next(row for row, line in enumerate(after) if line)
        after[first] = _BOM + after[first]
    return before, after


def _paired(old: list[str], new: list[str]) -> list[str]:
    """For each old line, the new lines that take its place, joined."""
    if old == new:
        return new
    paired = [""] * len(old)
    for kind, first, past, new_first, new_past in SequenceMatcher(None, old, new).get_opcodes():
        if kind == "equal":
            for row, line in enumerate(new[new_first:new_past], start=first):
                paired[row] += line
        else:
            row = first if first < past else max(first - 1, 0)
            paired[row] += "".join(new[new_first:new_past])
    return paired
