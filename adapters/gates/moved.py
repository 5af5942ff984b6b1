"""The baselines, with their entries under the present names of files that have moved. It all blocks.

Each gate follows a move as it reads its baseline. `tidy` and `rename` also write the new names down.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from rust_ai_native.adapters.conform import baseline as conform
from rust_ai_native.adapters.gates import lint_baseline
from rust_ai_native.adapters.gates.testing.known import load_known
from rust_ai_native.adapters.project import paths
from rust_ai_native.adapters.project.documents import pretty_json, read_json, read_toml
from rust_ai_native.adapters.project.editing import Original, read_for_edit
from rust_ai_native.adapters.source.moves import Moves, moves_since
from rust_ai_native.adapters.specmap.config import Config
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call


def renamed_baselines(call: Call, moves: Moves | None = None) -> Iterator[tuple[Original, bytes]]:
    """Each baseline that changes, with its new content. Without `moves`, git is asked."""
    rewriters = {
        paths.CONFORM_BASELINE: _findings,
        paths.SPECMAP_CONFIG: _dispositions,
        paths.CLIPPY_BASELINE: _warnings,
        paths.TESTS_BASELINE: _tests,
    }
    for name, rewrite in rewriters.items():
        with suppress(Refusal):  # Its gate will name what is wrong with it.
            original = read_for_edit(call.path(name))
            if original.content and (text := rewrite(original, moves or moves_since(call, name))):
                yield original, original.encoded(text)


def _findings(original: Original, moves: Moves) -> str | None:
    listed = conform.load_baseline(original.path)
    renamed = [conform.after_moves(each, moves) for each in listed]
    return conform.render_baseline(renamed).decode() if renamed != listed else None


def _dispositions(original: Original, moves: Moves) -> str | None:
    if all(moves.symbol(each.symbol) == each.symbol for each in read_toml(original.path, Config).dispositioned):
        return None
    import tomlkit

    document: Any = tomlkit.parse(original.text)
    for entry in document["dispositioned"]:
        entry["symbol"] = moves.symbol(str(entry["symbol"]))
    return str(document.as_string())


def _warnings(original: Original, moves: Moves) -> str | None:
    listed = lint_baseline.load_baseline(original.path) or lint_baseline.Baseline()
    renamed = lint_baseline.after_moves(listed, moves)
    return lint_baseline.encoded(renamed).decode() if renamed != listed else None


def _tests(original: Original, moves: Moves) -> str | None:
    if all(moves.test(name) == name for name in load_known(original.path)):
        return None
    registry = read_json(original.path, dict[str, Any])
    for entry in registry["entries"]:
        entry["test"] = moves.test(entry["test"])
    return pretty_json(registry).decode() + "\n"
