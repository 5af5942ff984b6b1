"""Which of cargo's errors outside the judged files are their doing.

Such an error is old only if it is there without the drafts, and also without the uncommitted changes of those files.
"""

import os

from msgspec import Struct

from rust_ai_native.adapters.cargo.messages import Diagnostic
from rust_ai_native.adapters.project import git
from rust_ai_native.adapters.project.configuration import MANIFEST
from rust_ai_native.adapters.shadow.outcome import Outcome
from rust_ai_native.adapters.shadow.session import Shadow
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.text import saved_text
from rust_ai_native.supervisor.tools.call import Call


class Blame(Struct, frozen=True):
    counted: list[Diagnostic]
    """The judged files' own errors and warnings, and the errors that they cause. Errors come first."""
    old: list[Diagnostic]


async def assign_blame(call: Call, shadow: Shadow, outcome: Outcome, files: list[str]) -> Blame:
    own = diagnostics_in(call, outcome, files)
    own_ids = set(map(id, own))
    old = others = [each for each in outcome.errors if id(each) not in own_ids]
    if old:
        old = _also_in(old, await shadow.saved_errors())
    if old and (committed := await _committed_texts(call, files)):
        old = _also_in(old, (await shadow.check(committed)).errors)
    old_ids = set(map(id, old))
    caused = [each for each in others if id(each) not in old_ids]
    return Blame(sorted([*own, *caused], key=lambda each: not each.is_error), old)


def diagnostics_in(call: Call, outcome: Outcome, files: list[str]) -> list[Diagnostic]:
    """Those in one of `files`, in a macro that one calls or defines, or of the build script that one is part of."""
    paths = {str(call.root / file) for file in files}
    # A script's failure is put down to `build.rs`, whatever its files are called.
    artifacts = [each.artifact for path in paths for each in outcome.readers(path) if each.artifact]
    scripts = [each for each in artifacts if "custom-build" in each.target.kind]
    paths |= {f"{os.path.dirname(each.manifest_path)}/build.rs" for each in scripts}
    return [each for each in outcome.diagnostics if any(outcome.path(file) in paths for file in each.files)]


def _also_in(errors: list[Diagnostic], others: list[Diagnostic]) -> list[Diagnostic]:
    def identity(error: Diagnostic) -> tuple[object, ...]:
        return error.file, error.line, error.character, error.code, error.gist

    known = set(map(identity, others))
    return [each for each in errors if identity(each) in known]


async def _committed_texts(call: Call, files: list[str]) -> dict[str, str]:
    """The text at `HEAD` of each saved file that differs from it. A new file was empty. Without a commit, none does."""
    try:
        committed = await git.texts_at(call, "HEAD", [MANIFEST, *files])
    except Refusal:
        return {}
    if MANIFEST not in committed:
        return {}
    texts = {file: committed.get(file, "") for file in files}
    return {file: text for file, text in texts.items() if saved_text(call.root / file) not in (text, None)}
