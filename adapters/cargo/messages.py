"""What cargo's `--message-format json` and rustc's `--error-format json` say, as values. No I/O.

    messages = Messages()
    await call.run(toolchain.command(root, "cargo", "check", "--message-format=json", stdout=messages.feed))
    messages.diagnostics  # errors first, without repeats

Lines are 1-based and characters are 0-based Unicode scalars, as everywhere in our results. A file is spelled as rustc
spelled it: relative to the workspace's root, or absolute if it lies outside.
"""

import os
import re
from collections.abc import Callable, Iterator

import msgspec
from msgspec import Struct

from rust_ai_native.adapters.cargo.metadata import Target


class Edit(Struct, frozen=True):
    """Replace a range with `text`. An empty range is an insertion."""

    file: str
    line: int
    character: int
    end_line: int
    end_character: int
    text: str


class Fix(Struct, frozen=True):
    """One of rustc's suggestions. `certain` ones can be applied unread."""

    message: str
    edits: list[Edit]
    certain: bool


class PrimaryPlace(Struct, frozen=True):
    line: int
    character: int
    text: str


class Diagnostic(Struct, frozen=True, kw_only=True):
    level: str
    """`error` or `warning`."""
    code: str
    """`E0308`, a lint's name, or empty."""
    message: str
    file: str | None = None
    line: int = 0
    character: int = 0
    end_line: int = 0
    end_character: int = 0
    label: str | None = None
    source: str = ""
    """The text that the place covers."""
    source_line: str = ""
    """The whole line on which the place starts."""
    primaries: list[PrimaryPlace] = []
    """Every primary place. One `dead_code` warning can name several items."""
    notes: list[str] = []
    """Other places' labels, then the notes and helps that suggest no edit."""
    fixes: list[Fix] = []
    files: list[str] = []
    """The file of every macro body and call that led to the place, its own included."""
    rendered: str = ""
    package: str = ""
    """Cargo's package id. Empty from bare rustc."""

    @property
    def is_error(self) -> bool:
        return self.level == "error"

    @property
    def whole(self) -> str:
        """As rustc printed it. A failed build script's or linker's has no such form."""
        return self.rendered.rstrip() or "\n".join([self.message, *self.notes])

    @property
    def gist(self) -> str:
        """Its words, less the place by which they may name a closure: that moves with every edit above it."""
        return re.sub(r":\d+", "", f"{self.message} {self.label}")


class _Text(Struct):
    text: str
    highlight_start: int
    highlight_end: int


class _Expansion(Struct):
    span: "_Span"


class _Span(Struct):
    file_name: str
    line_start: int
    line_end: int
    column_start: int
    column_end: int
    is_primary: bool
    text: list[_Text] = []
    label: str | None = None
    suggested_replacement: str | None = None
    suggestion_applicability: str | None = None
    expansion: _Expansion | None = None

    @property
    def covered(self) -> str:
        return "\n".join(line.text[line.highlight_start - 1 : line.highlight_end - 1] for line in self.text)

    def outward(self) -> Iterator["_Span"]:
        """This span, then each macro call that it came from."""
        span: _Span | None = self
        while span:
            yield span
            span = span.expansion.span if span.expansion else None


class _Code(Struct):
    code: str


class _Said(Struct):
    message: str
    level: str
    code: _Code | None = None
    spans: list[_Span] = []
    children: list["_Said"] = []
    rendered: str | None = None


class _Profile(Struct, frozen=True):
    test: bool


class Artifact(Struct, frozen=True, tag="compiler-artifact", tag_field="reason"):
    """A unit that compiled, or had no need to."""

    package_id: str
    manifest_path: str
    target: Target
    profile: _Profile
    filenames: list[str]
    fresh: bool
    features: list[str] = []
    executable: str | None = None


class ScriptRun(Struct, frozen=True, tag="build-script-executed", tag_field="reason"):
    package_id: str
    out_dir: str
    cfgs: list[str] = []


class _Message(Struct, tag="compiler-message", tag_field="reason"):
    package_id: str
    message: _Said


class _Finished(Struct, tag="build-finished", tag_field="reason"):
    success: bool


_FROM_CARGO = msgspec.json.Decoder(Artifact | ScriptRun | _Message | _Finished)
_FROM_RUSTC = msgspec.json.Decoder(_Said)
_REPORTS = re.compile(r"^(?=error: |warning: | +(?:Compiling|Checking|Finished) )", re.MULTILINE)
_FAILED_SCRIPT = re.compile(r"custom build command for `[^ ]+ [^ ]+ \((/.*)\)`")
_NOTE_LINES = 40


def from_first_error(stderr: str) -> str:
    """Why cargo stopped, without the progress before it."""
    return stderr[max(stderr.find("error"), 0) :].strip()


def in_workspace(file: str) -> bool:
    """Cargo hands rustc a member's files by relative paths, and those of std and dependencies by absolute ones."""
    return not os.path.isabs(file) and not file.startswith("<")


class Messages:
    """Takes lines as they come. `ours` tells the user's files from the macros that they call."""

    def __init__(self, ours: Callable[[str], bool] = in_workspace) -> None:
        self.artifacts: list[Artifact] = []
        self.scripts: list[ScriptRun] = []
        self.success: bool | None = None
        """`None` if cargo stopped before it began to compile."""
        self._ours = ours
        self._seen: dict[tuple[object, ...], Diagnostic] = {}

    def feed(self, line: bytes) -> None:
        """A line of cargo's stdout, where procedural macros may print what they like."""
        try:
            event = _FROM_CARGO.decode(line)
        except (msgspec.DecodeError, UnicodeDecodeError):
            return
        match event:
            case Artifact():
                self.artifacts.append(event)
            case ScriptRun():
                self.scripts.append(event)
            case _Message():
                self._add(event.message, event.package_id)
            case _Finished():
                self.success = event.success

    def feed_rustc(self, line: bytes) -> bool:
        """A line of bare rustc's stderr. Says whether it was a diagnostic."""
        try:
            self._add(_FROM_RUSTC.decode(line), "")
        except (msgspec.DecodeError, UnicodeDecodeError):
            return False
        return True

    def feed_failures(self, stderr: str) -> None:
        """Add the errors that only a failed cargo's stderr has: a build script's, or the death of a compiler."""
        for block in _REPORTS.split(stderr):
            message, _, rest = block.strip().removeprefix("error: ").partition("\n")
            if block.startswith("error: ") and not ("previous error" in message and self.errors):
                notes = [line.strip() for line in rest.splitlines() if _worth_reading(line.strip())][-_NOTE_LINES:]
                files = [f"{folder}/build.rs" for folder in _FAILED_SCRIPT.findall(message)]
                found = Diagnostic(level="error", code="", message=message, notes=notes, files=files, rendered=block)
                self._seen.setdefault((message,), found)
        if not self.errors:
            self._seen[()] = Diagnostic(level="error", code="", message="cargo failed", notes=[stderr.strip()[-2000:]])

    def deny_warnings(self) -> None:
        """The build failed after all, since cargo is configured to fail on a warning."""
        self.success = False
        note = 'cargo is configured with `build.warnings = "deny"`'
        for key, warning in self._seen.items():
            self._seen[key] = msgspec.structs.replace(warning, level="error", notes=[*warning.notes, note])

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """Errors first, then by place: the order of arrival depends on which compiler was quicker."""
        return sorted(
            self._seen.values(), key=lambda each: (not each.is_error, each.file or "", each.line, each.character)
        )

    @property
    def errors(self) -> list[Diagnostic]:
        return [each for each in self.diagnostics if each.is_error]

    def _add(self, said: _Said, package: str) -> None:
        if said.level.startswith(("error", "warning")) and not _is_tally(said):
            found = self._diagnostic(said, package)
            place = (found.file or package, found.line, found.character, found.end_line, found.end_character)
            calls = [(site.file_name, site.line_start) for span in said.spans for site in span.outward()]
            self._seen.setdefault((found.level, found.code, found.message, found.label, *place, *calls), found)

    def _diagnostic(self, said: _Said, package: str) -> Diagnostic:
        primary = next((span for span in said.spans if span.is_primary), None)
        placeless = Diagnostic(
            level="error" if said.level.startswith("error") else "warning",
            code=said.code.code if said.code else "",
            message=said.message,
            notes=list(dict.fromkeys(self._notes(said, primary))),
            fixes=[fix for child in said.children for fix in self._fixes(child)],
            rendered=said.rendered or "",
            package=package,
        )
        if primary is None:
            return placeless
        place = self._place(primary)
        primaries = [self._place(span) for span in said.spans if span.is_primary]
        return msgspec.structs.replace(
            placeless,
            file=place.file_name,
            line=place.line_start,
            character=place.column_start - 1,
            end_line=place.line_end,
            end_character=place.column_end - 1,
            label=primary.label or None,
            source=place.covered,
            primaries=[PrimaryPlace(each.line_start, each.column_start - 1, each.covered) for each in primaries],
            source_line=place.text[0].text if place.text else "",
            files=list(dict.fromkeys(span.file_name for span in primary.outward())),
        )

    def _place(self, span: _Span) -> _Span:
        chain = list(span.outward())
        return next((each for each in chain if self._ours(each.file_name)), chain[-1])

    def _notes(self, said: _Said, primary: _Span | None) -> Iterator[str]:
        here = self._place(primary) if primary else None
        for span in said.spans:
            if span is not primary and span.label:
                yield self._located(span.label, span, here)
        if primary and here and (call := list(primary.outward())[-1]) is not here:
            yield self._located("in this macro call", call, here)
        for child in said.children:
            if child.message and all(span.suggested_replacement is None for span in child.spans):
                yield self._located(child.message, child.spans[0], here) if child.spans else child.message

    def _located(self, text: str, span: _Span, here: _Span | None) -> str:
        place = self._place(span)
        if not self._ours(place.file_name):
            return text
        where = "line " if here and here.file_name == place.file_name else f"{place.file_name}:"
        return f"{where}{place.line_start}: {text}"

    def _fixes(self, child: _Said) -> Iterator[Fix]:
        """rustc gives alternatives and the parts of one fix alike as spans. Alternatives are known by overlapping."""
        spans = [span for span in child.spans if span.suggested_replacement is not None]
        starts = {(span.file_name, span.line_start, span.column_start) for span in spans}
        texts = {span.suggested_replacement for span in spans}
        for group in [[span] for span in spans] if len(starts) == 1 and len(texts) > 1 else [spans]:
            if group:
                certain = all(span.suggestion_applicability == "MachineApplicable" for span in group)
                yield Fix(child.message, [_edit(span) for span in group], certain and len(group) == len(spans))


def _edit(span: _Span) -> Edit:
    start, end = (span.line_start, span.column_start - 1), (span.line_end, span.column_end - 1)
    return Edit(span.file_name, *start, *end, span.suggested_replacement or "")


def _is_tally(said: _Said) -> bool:
    """Bare rustc ends by counting what it said."""
    return not said.spans and (said.message.startswith("aborting due to") or said.message.endswith(" emitted"))


def _worth_reading(line: str) -> bool:
    return bool(line) and not line.startswith(("cargo:", "Caused by:", "note: To improve backtraces"))
