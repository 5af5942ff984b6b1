"""rustc's word on drafts: which errors count, and which files it did not check."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from rust_ai_native.adapters.cargo import messages
from rust_ai_native.adapters.oracle import modules
from rust_ai_native.adapters.oracle.diagnostic import Diagnostic
from rust_ai_native.adapters.oracle.spelling import Spelling
from rust_ai_native.adapters.oracle.validation.arguments import Engine
from rust_ai_native.adapters.oracle.validation.drafts import Drafts
from rust_ai_native.adapters.oracle.validation.probes import Probes
from rust_ai_native.adapters.project.arguments import FeatureArguments
from rust_ai_native.adapters.shadow.compiling import Outcome
from rust_ai_native.adapters.shadow.session import Shadow, open_shadow
from rust_ai_native.supervisor.tools.call import Call


class Compiled(Struct, frozen=True):
    engine: Engine
    diagnostics: list[Diagnostic]
    lacking: Literal["running", "refused"] | None = None
    """The status to give in place of green, if some file was not checked."""
    not_checked: list[str] = []
    preexisting: list[Diagnostic] = []
    hidden: bool = False
    """rustc never got to a file that it would have compiled, so the analyzer may know more."""
    degraded: bool = False
    declared_in: list[str] = []
    """The files that were given a `mod` which they lack."""

    @property
    def errors(self) -> list[Diagnostic]:
        return [each for each in self.diagnostics if each.category == "error"]


async def compile_drafts(call: Call, drafts: Drafts, features: FeatureArguments | None, wait_limit: float) -> Compiled:
    async with open_shadow(call, features, wait_limit) as shadow:
        outcome, texts = await check_declared(call, shadow, drafts)
        compiled = await _judged(call, shadow, outcome, list(drafts.judged), texts)
    given = drafts.texts
    return replace(compiled, declared_in=[file for file, text in texts.items() if text != given.get(file)])


async def _judged(call: Call, shadow: Shadow, outcome: Outcome, files: list[str], texts: dict[str, str]) -> Compiled:
    paths = {str(call.root / file) for file in files}
    own = [each for each in outcome.diagnostics if any(outcome.path(f) in paths for f in each.files)]
    caused, old = await _elsewhere(shadow, outcome, own)
    spelling = Spelling(call.root, outcome.tree.workspace, files[0])
    counted = [spelling.of(each) for each in sorted([*own, *caused], key=lambda each: not each.is_error)]
    preexisting = [spelling.of(each) for each in old]
    if len(old) < len(outcome.errors):
        return Compiled("rustc", counted, preexisting=preexisting)
    probes = Probes(shadow, call.root, outcome, texts)
    unread = [_never_compiled(file) for file in files if await probes.is_left_out(file)]
    if unread or outcome.passed:
        return Compiled("rustc", counted, "refused" if unread else None, unread, preexisting)
    if hidden := [file for file in files if await probes.is_hidden(file)]:
        first = preexisting[0].lines()[0]
        reasons = [f"rustc did not get to `{file}`; first fix {first}" for file in hidden]
        return Compiled("rustc", counted, "refused", reasons, preexisting, hidden=True)
    skipped = "while the old errors stand, rustc skips their crate's lints and the crates that depend on it"
    return Compiled("rustc", counted, None, [skipped], preexisting)


async def check_declared(call: Call, shadow: Shadow, drafts: Drafts) -> tuple[Outcome, dict[str, str]]:
    """Cargo's verdict, with a `mod` for each file that needs one; and the texts that it was given."""
    texts = drafts.texts
    outcome = await shadow.check(texts)
    declared: dict[str, str] = {}
    for file in drafts.judged:
        if not outcome.readers(str(call.root / file)):
            declared |= modules.declarations(call.root, file, texts | declared)
    return await shadow.check(texts | declared) if declared else outcome, texts | declared


async def _elsewhere(
    shadow: Shadow, outcome: Outcome, own: list[messages.Diagnostic]
) -> tuple[list[messages.Diagnostic], list[messages.Diagnostic]]:
    """The errors outside the drafts: those that the drafts cause, and those that the saved files give too."""
    counted = set(map(id, own))
    others = [each for each in outcome.errors if id(each) not in counted]
    known = set(map(_identity, await shadow.saved_errors() if others else ()))
    return [each for each in others if _identity(each) not in known], [e for e in others if _identity(e) in known]


def _identity(error: messages.Diagnostic) -> tuple[object, ...]:
    return error.file, error.line, error.character, error.code, error.gist


def _never_compiled(file: str) -> str:
    return (
        f"cargo does not compile `{file}`: a `cfg` or a target's required features turn it off, or it is in no crate "
        "of the workspace, or only as text; pass the `features` that it needs, or name its own workspace as `root`"
    )
