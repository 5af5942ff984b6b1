"""rust-analyzer's word on drafts, for `engine: analyzer`."""

from functools import partial

from rust_ai_native.adapters.oracle.analyzer import consult
from rust_ai_native.adapters.oracle.diagnostic import Category, ReportedDiagnostic
from rust_ai_native.adapters.oracle.errors import NotReady
from rust_ai_native.adapters.oracle.subject import focus, health_warning
from rust_ai_native.adapters.oracle.validation.drafts import Drafts
from rust_ai_native.adapters.oracle.validation.rustc import Compiled
from rust_ai_native.lsp.analyzer import Analyzer
from rust_ai_native.supervisor.tools.call import Call

_CATEGORIES: dict[int | None, Category] = {1: "error", 2: "warning", 3: "information"}
_MISSES = "rust-analyzer misses many errors (borrows, trait bounds, unknown paths, other files); use `engine: rustc`"


async def analyse_drafts(call: Call, drafts: Drafts, wait_secs: float) -> Compiled:
    """A file that no `mod` declares is declared hypothetically."""
    try:
        return await consult(call, partial(_analysed, call, drafts), wait_secs)
    except NotReady as error:
        return Compiled("analyzer", lacking="running", not_checked=[str(error)], degraded=True)


async def _analysed(call: Call, drafts: Drafts, analyzer: Analyzer) -> Compiled:
    compiled = Compiled("analyzer")
    for index, file in enumerate(drafts.judged):
        subject = await focus(analyzer, call.root, file, drafts.texts)
        subject = await subject.declared() or subject
        for problem in await subject.problems():
            category, message = _CATEGORIES.get(problem.severity, "hint"), problem.message.partition("\n")[0]
            line, character = subject.text.ours(problem.range.start)
            found = ReportedDiagnostic(str(problem.code), category, message, line, character, file if index else None)
            compiled.diagnostics.append(found)
        # Its silence means nothing for a file that it cannot see, or while it lacks something.
        for gap in (await subject.unchecked(), health_warning(analyzer)):
            if gap and gap not in compiled.not_checked:
                compiled.not_checked.append(gap)
                compiled.lacking, compiled.degraded = "refused", True
    compiled.diagnostics.sort(key=lambda each: each.category != "error")
    compiled.not_checked.append(_MISSES)
    return compiled
