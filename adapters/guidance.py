"""What the server tells an agent: which tool to use when, and two prompts."""

from collections.abc import Collection

from rust_ai_native.supervisor.tools.declare import Prompt, Registry

# Some hosts show only the first 250 characters, so the first line holds what matters most.
_WITH_THE_FLOOR = (
    "Use these tools for Rust instead of cargo in a shell. Call `floor` before you call work done: only status "
    "`green` means checked. On `running`, repeat the call. Fix the code; never weaken a test or a gate to get green."
)
_WITHOUT_THE_FLOOR = "These tools check Rust. Only status `green` means checked. On `running`, repeat the call."
_BY_TOOL = {
    "find_symbol": "`find_symbol` with `body` shows an item's code by its name.",
    "find_references": "`find_references` lists an item's uses.",
    "outline": "`outline` lists a file's items.",
    "tcg_validate": "`tcg_validate` compiles `edits` or new `content` before you save them.",
    "tcg_type": "`tcg_type` gives the type at a position.",
    "tcg_complete": "`tcg_complete` lists the names that fit at a position.",
    "tcg_scope": "`tcg_scope` lists the names in scope in a file.",
    "rename": "`rename` renames an item everywhere.",
    "cargo_check": "`cargo_check` lists the saved code's errors.",
    "cargo_test": "`cargo_test` runs chosen tests.",
    "untested": "`untested` lists the changed lines that no test ran.",
    "tidy": "`tidy` formats.",
    "floor": "`floor` with `changed` is quicker, with `tidy` it formats first, and with `ci` it suits a push.",
    "init": "`init` with `adopt` sets a project up.",
    "snippet_check": "`snippet_check` compiles a few lines without a project.",
    "snippet_run": "`snippet_run` runs a few lines.",
    "snippet_reference": "`snippet_reference` has the docs of std and of error codes.",
}


def instructions(tools: Collection[str]) -> str:
    """They name no tool that is not served."""
    advice = [sentence for tool, sentence in _BY_TOOL.items() if tool in tools]
    if not all(tool.startswith("snippet_") for tool in tools):
        advice.append("In a git worktree, pass `root`.")
    return f"{_WITH_THE_FLOOR if 'floor' in tools else _WITHOUT_THE_FLOOR}\n{' '.join(advice)}"


_ADOPT = Prompt(
    name="adopt_project",
    description="Put an existing Cargo project under the floor, accepting what is there today.",
    text="""Put this Rust project under the verification floor.

1. Call `init` with `adopt: true`. It adopts the project's own standards, and records today's failing tests and clippy \
warnings as accepted. Add `discipline: true` only if I ask for conform's rules or for tracing to a spec. If its status \
is `running`, repeat the call.
2. Fix what it says it could not accept: formatting, compile errors, failing doctests. Then call it again.
3. Call `floor`, which must be green.
4. Tell me which files to commit, and how much was accepted of each kind. Do not start paying that debt unasked.""",
)

_FIX = Prompt(
    name="mend_floor",
    description="Turn a red floor green by fixing the code.",
    text="""Make this project's floor green by fixing the code.

1. Call `floor` with `keep_going: true`. If its status is `running`, repeat the call.
2. Take the red steps in order. Read the first errors; if the report was cut, page through the log with `run` and \
`offset`. Each conform rule is explained in a resource of this server.
3. Check each fix with `tcg_validate` before you save it, then with `floor` and `changed: true`.
4. Do not grow a baseline, add `#[ignore]` or `#[allow]`, exempt a crate or disable a step. If you think that one is \
right, stop and ask me.
5. End with a full `floor` and `no_loosening: true`, and report its verdict.""",
)

REGISTRY = Registry(prompts=[_ADOPT, _FIX])
