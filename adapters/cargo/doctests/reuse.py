"""Knowing when a bundle need not be compiled again: in a workspace, an edit leaves most libraries as they were."""

import hashlib
import re
from contextlib import suppress
from pathlib import Path

from rust_ai_native.adapters.cargo.doctests.compiler import DoctestCompiler
from rust_ai_native.adapters.project.changes import bare_stamp

# These also match in strings and comments, which only costs a compilation.
_MACRO_CALL = re.compile(r"(?<![\w:])([\w:]++)\s*!\s*[(\[{]")
_ATTRIBUTE = re.compile(r"#\s*!?\s*\[\s*([\w:]+)")
_DERIVED = re.compile(r"\bderive\s*\(([^)]*)\)")
_MODULE_IN_A_FILE = re.compile(r"\bmod\s+[\w#]+\s*;")
_SELF_CONTAINED = re.compile(
    r"(debug_)?assert(_eq|_ne)?|e?print(ln)?|write(ln)?|format(_args)?|vec|matches|panic|todo|unimplemented|unreachable"
    r"|dbg|cfg|if|while|return"  # A keyword comes before a negation.
    r"|allow|warn|deny|forbid|expect|derive|repr|inline|must_use|non_exhaustive|default|macro_use"
    r"|Clone|Copy|Debug|Default|Eq|Hash|Ord|PartialEq|PartialOrd"
)


class ProgramInputs:
    """All that compiling `source` reads, as of now. What the program was last compiled from is kept beside it."""

    def __init__(self, program: Path, source: str, compiler: DoctestCompiler) -> None:
        self._program = program
        self._file = program.with_name("inputs")
        self._is_complete = reads_nothing_else(source)
        inputs = repr((source, compiler, [bare_stamp(each) for each in (Path(compiler.rustc), *compiler.libraries)]))
        self._digest = hashlib.sha256(inputs.encode()).hexdigest()

    def are_unchanged(self) -> bool:
        with suppress(OSError):
            return self._is_complete and self._file.read_bytes() == self._with_program()
        return False

    def remember(self) -> None:
        """Call this once the program has been compiled."""
        self._file.write_bytes(self._with_program())

    def _with_program(self) -> bytes:
        """With the program's own stamp, so that one which is gone or half written never counts."""
        return f"{self._digest} {bare_stamp(self._program)}".encode()


def reads_nothing_else(source: str) -> bool:
    """Whether it has only macros that are known to read no file and no variable. A procedural one can read any."""
    derived = [name for names in _DERIVED.findall(source) for name in names.replace(",", " ").split()]
    used = {*_MACRO_CALL.findall(source), *_ATTRIBUTE.findall(source), *derived}
    return all(map(_SELF_CONTAINED.fullmatch, used)) and not _MODULE_IN_A_FILE.search(source)
