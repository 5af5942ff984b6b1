"""What the server tells an agent: which tool to use when, and two prompts."""

from collections.abc import Iterable

from rust_ai_native.supervisor.tools.declare import Prompt, Registry

_INSTRUCTIONS = {
    "core": (
        "Verifies Rust. Before writing a file, `tcg_validate` its new text as `content`: rustc's verdict and the "
        "gate's findings, with nothing saved. `tcg_type`, `tcg_complete` and `tcg_scope` answer at a position. After "
        "edits run `floor` with `changed`, and before calling work done a full `floor`. Only status `green` means "
        "checked. On `running`, repeat the same call: it joins the run. In a git worktree, pass `root`. Fix the "
        "code; do not freeze, ignore or disable your way to green unless the user asks. `init` with `adopt` sets a "
        "project up."
    ),
    "dev": (
        "Use `find_symbol`, `find_references` and `outline` to find and read code by name, `rename_preview` for a "
        "rename's diff, `cargo_check` for the saved code's errors, and `cargo_test` with `filter` for a few tests."
    ),
    "snippets": "To try a few lines without a project: `snippet_check`, `snippet_run`. For docs: `snippet_reference`.",
}


def instructions(sets: Iterable[str]) -> str:
    return " ".join(_INSTRUCTIONS[name] for name in sets)


_ADOPT = Prompt(
    name="adopt_project",
    description="Put an existing Cargo project under the floor, accepting what is there today.",
    text="""Put this Rust project under the verification floor.

1. Call `init` with `adopt: true`. It writes the policies, and records today's findings, failing tests and clippy \
warnings as accepted. If its status is `running`, repeat the call.
2. Fix what it says it could not accept: formatting, compile errors, failing doctests. Then call it again.
3. Call `floor`, which must be green.
4. Tell me which files to commit, and how much was accepted of each kind. Do not start paying that debt unasked.""",
)

_MEND = Prompt(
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

REGISTRY = Registry(prompts=[_ADOPT, _MEND])
