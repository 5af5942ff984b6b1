"""The `snippets` tool set, and the server that has nothing else."""

from pathlib import Path
from typing import Annotated, Literal

from rust_ai_native.adapters.project.arguments import RustArguments
from rust_ai_native.adapters.snippets import limits
from rust_ai_native.adapters.snippets.limits import COMPILER, size
from rust_ai_native.adapters.snippets.results import Checked, Explained, Ran
from rust_ai_native.supervisor.cli.program import StreamCommand
from rust_ai_native.supervisor.tools.call import Call, Services
from rust_ai_native.supervisor.tools.declare import READS, Registry, tool
from rust_ai_native.supervisor.tools.fields import Arguments, Field, not_blank
from rust_ai_native.supervisor.tools.results import Result

_TOPIC_BYTES = 200


class ReferenceArgs(RustArguments, frozen=True, kw_only=True):
    topic: Annotated[
        str,
        Field(
            "Such as `E0382`, `unused_mut`, `clippy::needless_return`, `match`, `Vec::push`, `std::mem::swap`, "
            f"`vec!` or `no-unwrap-in-domain`. At most {_TOPIC_BYTES} bytes.",
            rules=(not_blank,),
            max_bytes=_TOPIC_BYTES,
            positional=True,
        ),
    ]


class SnippetArgs(RustArguments, frozen=True, kw_only=True):
    source: Annotated[
        str,
        Field(
            f"The text of one Rust file, which may use only the standard library. At most {size(limits.SOURCE_BYTES)}. "
            f"The compiler gets {COMPILER.amounts('wall_time', 'cpu_time', 'memory', 'output')}. "
            f"{limits.AT_ONCE} snippets are worked on at once, and the others wait.",
            rules=(not_blank,),
            max_bytes=limits.SOURCE_BYTES,
            positional=True,
            from_file=True,
        ),
    ]
    edition: Annotated[
        Literal["2015", "2018", "2021", "2024"],
        Field("The Rust edition.", normalise=lambda year: str(year) if type(year) is int else year),
    ] = "2024"


class CheckArgs(SnippetArgs, frozen=True, kw_only=True):
    clippy: Annotated[bool, Field("Add clippy's default lints.")] = False


class SnippetRunArgs(SnippetArgs, frozen=True, kw_only=True):
    stdin: Annotated[
        str,
        Field(
            f"The program's input. At most {size(limits.STDIN_BYTES)}.", max_bytes=limits.STDIN_BYTES, from_file=True
        ),
    ] = ""
    tests: Annotated[bool, Field("Run the `#[test]` functions, one at a time, in place of `main`.")] = False


def _report(result: Result, args: Arguments) -> str:
    """A page, or a program's output, is what the command was run for, so it goes to stdout."""
    return "\n".join([result.verdict, *result.details()])


@tool("snippets reference", effects=READS, example="Vec::retain", private=True, rooted=False, show=_report)
async def snippet_reference(call: Call, args: ReferenceArgs) -> Explained:
    """Look up Rust's documentation in the installed toolchain: an error code, a rustc or clippy lint, a keyword, or
    an item of the standard library. Also explains this tool's own rules. An unknown topic lists the nearest.
    """
    from rust_ai_native.adapters.snippets.reference import explain

    return await explain(call, args.topic)


@tool("snippets check", effects=READS, example="draft.rs --clippy", private=True, rooted=False)
async def snippet_check(call: Call, args: CheckArgs) -> Checked:
    """Get rustc's diagnostics for a Rust snippet, its tests included, with no project. It needs no `main`. Nothing
    is run, and the compiler is sandboxed away from your files, environment and network.
    """
    from rust_ai_native.adapters.snippets.checking import check

    return await check(call, args.source, args.edition, clippy=args.clippy)


@tool("snippets run", effects=READS, example="demo.rs --stdin input.txt", private=True, rooted=False, show=_report)
async def snippet_run(call: Call, args: SnippetRunArgs) -> Ran:
    """Build and run a Rust snippet, or its tests, in a sandbox away from your files, environment and network. Gives
    diagnostics, stdout, stderr and the ending: exited, panicked, signalled, not_compiled, or the limit that it hit.
    The program gets 10 s of wall time, 5 s of CPU time, 512 MiB of memory, 32 processes, 128 threads, 16 MiB per
    file, 64 MiB of files, 64 KiB of output per stream.
    """
    from rust_ai_native.adapters.snippets.running import run

    return await run(call, args.source, args.edition, args.stdin, tests=args.tests)


REGISTRY = Registry([snippet_reference, snippet_check, snippet_run])


def _serve(root: Path, args: Arguments) -> int:
    from rust_ai_native.adapters.snippets.compiler import CompilerFinder
    from rust_ai_native.supervisor.mcp.server import Settings, serve

    async def find_toolchain(services: Services) -> None:
        await services.shared(CompilerFinder).compiler()

    instructions = "Explains, checks and runs Rust snippets. It sees no project and keeps nothing between calls."
    return serve(REGISTRY, Settings(instructions=instructions, prepare=find_toolchain))


STREAM_COMMANDS = [
    StreamCommand(
        words="snippets serve",
        doc="Serve only the three snippet tools over MCP. It takes no options, and reads no project.",
        arguments=None,
        main=_serve,
    )
]
