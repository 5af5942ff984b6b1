"""What a macro expands to, as the analyzer has it."""

from rust_ai_native.adapters.dev.navigation.arguments import ExpandArgs
from rust_ai_native.adapters.dev.navigation.results import Expanded
from rust_ai_native.adapters.oracle.analyzer import consult_file, outcome
from rust_ai_native.adapters.oracle.subject import Subject
from rust_ai_native.lsp.messages import Expansion
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call


async def expand(call: Call, args: ExpandArgs) -> Expanded:
    async def ask(subject: Subject, line: int, character: int) -> Expanded:
        place = f"{subject.file}:{line}:{character}"
        found: Expansion | None = await subject.ask("rust-analyzer/expandMacro", line, character, Expansion | None)
        if found is None:
            await subject.require_analysed(line, character)
            raise Refusal(f"no macro is called at {place}; point at the name of a macro, a derive or an attribute")
        verdict = outcome(subject.analyzer, f"the expansion of `{found.name}` at {place}", await subject.failed_macro())
        return Expanded(expansion=found.expansion.strip(), **verdict)

    return await consult_file(call, args.file, None, args.position, {}, ask)
