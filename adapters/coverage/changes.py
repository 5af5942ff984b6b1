"""Which of the code that no build compiled was just changed."""

from collections.abc import Sequence
from pathlib import Path

from rust_ai_native.adapters.coverage.inactive import InactiveCode, listed
from rust_ai_native.adapters.project import git
from rust_ai_native.adapters.project.checkouts import top_of
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.text import decoded
from rust_ai_native.supervisor.tools.call import Call

_LISTED_CHARACTERS = 100


async def just_changed(
    call: Call, inactive: Sequence[InactiveCode], unbuilt_crates: dict[str, str], base: str | None
) -> list[InactiveCode]:
    """Those that differ from `HEAD`, or from where `base` forked off. Without git nothing is known to have changed.

    `unbuilt_crates` gives the cause for each folder of which nothing was compiled.
    """
    if not (inactive or unbuilt_crates) or top_of(call.root) is None:
        return []
    try:
        names = await git.changed_files(call, base)
        changed = {f"{call.root}/{name}": name for name in names if name.endswith(".rs")}
        touched = [code for code in inactive if code.file in changed]
        partly_off = sorted({changed[code.file] for code in touched if code.lines})
        before = await git.texts_at(call, await git.fork_point(call, base), partly_off) if partly_off else {}
    except Refusal:
        return []
    found = [code for code in touched if code.lines is None]
    for name in partly_off:
        parts = [code for code in touched if changed[code.file] == name]
        found += new_among(parts, saved_text(parts[0].file), before.get(name, ""))
    for path, name in changed.items():
        causes = [cause for folder, cause in unbuilt_crates.items() if path.startswith(f"{folder}/")]
        if causes and (call.root / name).exists():
            found.append(InactiveCode(path, None, causes[0]))
    return found


def new_among(parts: Sequence[InactiveCode], text: str, earlier: str) -> list[InactiveCode]:
    """The parts of one file's `text` that its `earlier` text lacks. Code that was only moved or indented is not new."""
    lines, known = text.split("\n"), "".join(earlier.split())
    found = []
    for code in parts:
        first, last = code.lines or (1, len(lines))
        if "".join("".join(lines[first - 1 : last]).split()) not in known:
            found.append(code)
    return found


def verdict_suffix(root: Path, changed: Sequence[InactiveCode]) -> str:
    places = listed((code.described(root) for code in changed), _LISTED_CHARACTERS)
    return f"; changed code was never compiled: {places}" if changed else ""


def saved_text(path: str) -> str:
    """Empty if there is no such file."""
    try:
        return decoded(Path(path).read_bytes())
    except OSError:
        return ""
