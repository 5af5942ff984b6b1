"""The paths that Rust source may open while it is being built, as far as its string literals tell. No I/O.

Cargo cannot say what a build script or a macro reads, and a read that is optional does not even fail. But code that
opens a file must spell its name, whole or in pieces. So a path counts as named if each of its components is spelled
in some literal. That can name too much, which costs a copy or a rebuild.

`cargo.file_access` guesses more freely, since it only decides what to rebuild. Here a guess could copy a secret.
"""

import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from msgspec import Struct

from rust_ai_native.adapters.cargo.file_access import opens_files
from rust_ai_native.adapters.source.tokens import search
from rust_ai_native.adapters.source.tokens.lexer import CLOSE, COMMENT, LITERAL, OPEN, WORD, lex, string_value

_LONGEST_LITERAL = 1000
_COMPUTED_PART = re.compile(r"\$?\{[^{}]*\}|\$\w+")
_SEPARATORS = re.compile(r"[\s=;,|<>'\"]+")
_LOOKS_LIKE_A_PATH = re.compile(r"/|\.\w")
_HANDLES_PATHS = re.compile(r"fs::|PathBuf|Path::new|path::Path")
_LISTS_FOLDERS = frozenset({"read_dir", "WalkDir", "WalkBuilder", "glob"})
_CLIMBS = frozenset({"parent", "ancestors", "pop"})
_READS_NO_FILE = frozenset(
    b"assert assert_eq assert_ne debug_assert debug_assert_eq debug_assert_ne dbg eprint eprintln format format_args "
    b"matches panic print println todo unimplemented unreachable vec write writeln json anyhow bail ensure "
    b"trace debug info warn error cfg doc deprecated must_use should_panic ignore serde clap arg command".split()
)
"""Macros and attributes that are full of text, and never open it."""


class PathHints(Struct, frozen=True, omit_defaults=True):
    paths: frozenset[str] = frozenset()
    """With `*` for each part that is computed."""
    opens_files: bool = False
    lists_folders: bool = False
    passes_paths_on: bool = False
    """To a library, a macro or a program, which may read all of a folder."""
    climbs: bool = False
    """The code takes a folder's parent, so its paths may start above its package."""


def merged(parts: Iterable[PathHints]) -> PathHints:
    listed = list(parts)
    return PathHints(
        frozenset().union(*(each.paths for each in listed)),
        any(each.opens_files for each in listed),
        any(each.lists_folders for each in listed),
        any(each.passes_paths_on for each in listed),
        any(each.climbs for each in listed),
    )


def in_running_code(text: str) -> PathHints:
    """For code that runs during the build, where any literal may be a path."""
    literals, words = search.string_literals(text), search.words(text)
    return PathHints(
        _paths_in(literals),
        opens_files=opens_files(text),
        lists_folders=not words.isdisjoint(_LISTS_FOLDERS),
        passes_paths_on="Command" in words,
        climbs=".." in literals or not words.isdisjoint(_CLIMBS),
    )


def in_fetched_library(texts: list[str]) -> PathHints:
    """Only the names that it spells whole count, such as `.env` or `templates`: most of its text is not about us."""
    spelled = merged(in_running_code(text) for text in texts if _HANDLES_PATHS.search(text))
    paths = frozenset(path for path in spelled.paths if set(path).isdisjoint("* \n"))
    can_open = any(map(opens_files, texts))
    return PathHints(paths, opens_files=can_open, passes_paths_on=can_open)


def in_macro_calls(text: str) -> PathHints:
    """For ordinary code, where only the arguments of macros and attributes are seen during the build."""
    return PathHints(_paths_in(_macro_arguments(text.encode())), passes_paths_on=True)


def _macro_arguments(source: bytes) -> Iterator[str]:
    tokens = [(kind, token) for kind, token, _ in lex(source, 0, len(source)) if kind != COMMENT]
    padded = [(0, b""), (0, b""), *tokens, (0, b"")]
    in_a_call = [False]  # One entry for each bracket that is open.
    for index, (kind, token) in enumerate(tokens):
        if kind == OPEN:
            (earlier_kind, earlier), (_, previous), _, (_, following) = padded[index : index + 4]
            if token == b"[" and previous.endswith((b"#", b"#!")):
                is_call = following not in _READS_NO_FILE
            else:
                is_call = previous == b"!" and earlier_kind == WORD and earlier not in _READS_NO_FILE
            in_a_call.append(is_call or in_a_call[-1])
        elif kind == CLOSE and len(in_a_call) > 1:
            in_a_call.pop()
        elif kind == LITERAL and in_a_call[-1] and (value := string_value(token)):
            yield value


def _paths_in(literals: Iterable[str]) -> frozenset[str]:
    """A literal may be one path, or hold several, as a shell command or a `cargo:` line does."""
    paths = set()
    for literal in literals:
        if len(literal) <= _LONGEST_LITERAL and "\0" not in literal:
            pattern = _COMPUTED_PART.sub("*", literal)
            words = [word for word in _SEPARATORS.split(pattern) if _LOOKS_LIKE_A_PATH.search(word)]
            paths.update([pattern, *words])
    return frozenset(path.removeprefix("*/").lstrip("/") for path in paths if re.search(r"\w", path))


class Spelled:
    """Some hints, arranged for looking up one component of a path."""

    def __init__(self, hints: PathHints, *, may_read_modules: bool = False) -> None:
        self.hints = hints
        self._may_read_modules = may_read_modules or hints.lists_folders
        """Whether a folder stands for its Rust files too. A script that gives `src` to a C compiler reads none."""
        self._names: set[str] = set()
        self._last_names: set[str] = set()
        for path in hints.paths:
            components = [part for part in path.split("/") if re.search(r"\w", part)]
            self._names.update(components)
            self._last_names.add(components[-1])
        self._pieces = {piece for name in self._names for piece in name.split(".")}
        self._patterns = [name for name in self._names if "*" in name and " " not in name]
        if hints.lists_folders:
            # Such code picks from a listing by an extension or a prefix.
            self._patterns += [f"*.{name.lstrip('.')}" for name in self._names]
            self._patterns += [f"{name}*" for name in self._names if name.endswith(("-", "_", "."))]

    def has(self, name: str) -> bool:
        if name in self._names:
            return True
        # A script that writes `{}.rs` into its output folder does not read every module.
        if name.endswith(".rs") and not self.hints.lists_folders:
            return False
        # As `with_extension` puts a name together. A hidden file must be spelled whole.
        if not name.startswith(".") and "." in name and self._pieces.issuperset(name.split(".")):
            return True
        return any(fnmatchcase(name, pattern) for pattern in self._patterns)

    def ends_at(self, folder_name: str) -> bool:
        """Whether a literal ends with this folder, so that anything in it may be read."""
        return folder_name in self._last_names

    def names(self, components: list[str]) -> bool:
        """Whether the code may read the file with these components, counted from a folder that it knows."""
        for index, component in enumerate(components):
            if not self.has(component):
                is_module = components[-1].endswith(".rs") and not self._may_read_modules
                return index > 0 and self.ends_at(components[index - 1]) and not is_module
        return True
