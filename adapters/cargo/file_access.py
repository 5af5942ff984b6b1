"""Whether Rust code can open files, and which paths it spells out. The answers are kept in the cache.

Safe Rust reaches the file system only through `std::fs`, a few methods of `Path`, another program or the C library, and
has to name them to do so. Code that merely has such a word costs a rebuild, and never a verdict.
"""

import os
import re
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from rust_ai_native.adapters.project.changes import Stamp, differs, stamp
from rust_ai_native.adapters.source.tokens import lexer, search
from rust_ai_native.supervisor.cache import project_cache, project_folder
from rust_ai_native.supervisor.files import write_atomic
from rust_ai_native.supervisor.text import saved_text

_OPENS_FILES = frozenset({"fs", "libc", "read_dir", "exists", "try_exists", "is_file", "is_dir"})
_STARTS_A_PROGRAM = frozenset({"process", "Command"})
_WORTH_LEXING = re.compile(rf"\b(?:{'|'.join(_OPENS_FILES)}|process)\b")
_PLACEHOLDER = re.compile(r"\{[^{}]*\}|\$[A-Z_]+|\*+|^[^=]*=")
"""As in `{}/data`, `$CARGO_MANIFEST_DIR/data`, `cases/*.json` and `cargo:rerun-if-changed=data`."""
_LONGEST_PATH = 200


class CodeFacts(Struct, frozen=True, array_like=True):
    opens_files: bool = False
    paths: frozenset[str] = frozenset()
    """Its string literals that could be paths."""


class _Stored(Struct):
    files: dict[str, tuple[Stamp, CodeFacts]] = {}
    """By the question and the file's path."""
    lock: bytes = b""
    """The digest of the lock file for which the next two hold."""
    is_macro: dict[str, bool] = {}
    fetched: dict[str, CodeFacts] = {}


class CodeMemory:
    """What is known of the code that one project's builds run. Hold `lock` while using it."""

    def __init__(self, root: Path) -> None:
        self.lock = threading.Lock()
        self._root = root
        self._saved = b""
        try:
            self._saved = (project_folder(root) / "builds/code").read_bytes()
            self._stored = msgspec.msgpack.decode(self._saved, type=_Stored)
        except (OSError, msgspec.DecodeError):
            self._stored = _Stored()

    def about_fetched(self, lock: bytes) -> tuple[dict[str, bool], dict[str, CodeFacts]]:
        """To fill in by name: whether a fetched package is a procedural macro, and the facts of its code."""
        if self._stored.lock != lock:
            self._stored = _Stored({key: known for key, known in self._stored.files.items() if _exists(key)}, lock)
        return self._stored.is_macro, self._stored.fetched

    def of_files(self, question: Callable[[str], CodeFacts], files: Iterable[str]) -> CodeFacts:
        answers = []
        for file in (file for file in files if file.endswith(".rs")):
            key, now = f"{question.__name__}:{file}", stamp(file)
            known = self._stored.files.get(key)
            answer = known[1] if known and not differs(file, known[0], now) else question(saved_text(Path(file)) or "")
            self._stored.files[key] = now, answer
            answers.append(answer)
        return combined(answers)

    def save(self) -> None:
        with suppress(OSError, UnicodeEncodeError):
            content = msgspec.msgpack.encode(self._stored)
            if content != self._saved:
                write_atomic(project_cache(self._root, "builds") / "code", content, durable=False)
                self._saved = content


def as_program(text: str) -> CodeFacts:
    """For the code of a macro or a build script: whether it opens files, and every path that it spells."""
    return CodeFacts(opens_files(text), _paths_among(search.string_literals(text)))


def as_helper(text: str) -> CodeFacts:
    """For a library that a macro calls. Most open nothing, and then their literals are of no interest."""
    return as_program(text) if opens_files(text) else CodeFacts()


def as_macro_input(text: str) -> CodeFacts:
    """For code that uses macros: the paths that stand in an attribute, or directly in the brackets of a macro call."""
    source = text.encode()
    literals = []
    groups: list[str] = []
    previous = [b"", b""]
    for kind, token, _ in lexer.lex(source, 0, len(source)):
        if kind == lexer.OPEN:
            if "attribute" in groups[-1:] or b"".join(previous).endswith((b"#", b"#!")):
                groups.append("attribute")
            else:
                groups.append("macro" if previous[1].endswith(b"!") else "plain")
        elif kind == lexer.CLOSE and groups:
            groups.pop()
        elif kind == lexer.LITERAL and groups and groups[-1] != "plain":
            literals.append(lexer.string_value(token) or "")
        previous = [previous[1], token]
    return CodeFacts(paths=_paths_among(literals))


def paths_spelled(text: str) -> frozenset[str]:
    """The string literals that could be paths, those in the examples of doc comments included."""
    source = text.encode()
    comments = (token for kind, token, _ in lexer.lex(source, 0, len(source)) if kind == lexer.COMMENT)
    docs = ((lexer.doc_text(comment) or b"").decode() for comment in comments if b'"' in comment)
    return _paths_among(literal for code in (text, *docs) for literal in search.string_literals(code))


def of_fetched(files: Iterable[str]) -> CodeFacts:
    """For the files of a fetched library. Its build script can lie among them, and does not count."""
    sources = (file for file in files if file.endswith(".rs") and not file.endswith("/build.rs"))
    return combined(as_helper(saved_text(Path(file)) or "") for file in sources)


def combined(parts: Iterable[CodeFacts]) -> CodeFacts:
    listed = list(parts)
    return CodeFacts(any(part.opens_files for part in listed), frozenset().union(*(part.paths for part in listed)))


def opens_files(text: str) -> bool:
    if not _WORTH_LEXING.search(text):
        return False
    words = search.words(text)
    return not _OPENS_FILES.isdisjoint(words) or words >= _STARTS_A_PROGRAM


def _paths_among(literals: Iterable[str]) -> frozenset[str]:
    """What comes before a placeholder stands for its folder."""
    paths = set()
    for literal in literals:
        if len(literal) <= _LONGEST_PATH and literal.isprintable():
            *starts, end = _PLACEHOLDER.split(literal)
            paths |= {end, *(start[: start.rfind("/") + 1] for start in starts)}
    return frozenset(paths - {"", ".", "/", "./"})


def _exists(key: str) -> bool:
    return os.path.exists(key.partition(":")[2])
