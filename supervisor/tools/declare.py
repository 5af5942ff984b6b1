"""A tool is declared once. Its schemas, annotations, decoding, command line and reference page derive from that.

    class Args(Arguments, frozen=True):
        scope: Annotated[str | None, Field("Check this crate only.")] = None

    @tool("conform check", effects=READS)
    def conform_check(call: Call, args: Args) -> Report:
        '''Fail on any finding that the baseline does not hold.'''

A plain function runs in a thread, and from the command line without trio; an `async` one runs in the event loop.
Every declaration is imported at start-up, so a module that holds one imports its engine inside the function.
"""

from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator
from typing import Annotated, Any, Literal

from msgspec import Struct

from rust_ai_native.supervisor import NAME
from rust_ai_native.supervisor.errors import Issue, Refusal
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.fields import Arguments, Field, Parameter, not_blank, parameters_of
from rust_ai_native.supervisor.tools.results import Result

_CO_COROUTINE = 0x80  # As in `inspect`, whose import would add a tenth to a scanning command.


class Effects(Struct, frozen=True):
    read_only: bool
    destructive: bool = False
    idempotent: bool = True
    open_world: bool = False
    writes: bool = False
    """Changes files that other tools read, so later calls wait for it."""


READS = Effects(read_only=True)
BUILDS = Effects(read_only=False, open_world=True)
WRITES = Effects(read_only=False, writes=True)
OVERWRITES = Effects(read_only=False, destructive=True, writes=True)

Scheduling = Literal["quick", "slow", "heavy"]
"""A slow run can outlive a call, and is stored. A heavy one also queues behind the root's other heavy runs."""


class Rooting(Arguments, frozen=True):
    root: Annotated[
        str | None,
        Field("Another worktree.", rules=(not_blank,), only="mcp"),
    ] = None


class Waiting(Arguments, frozen=True):
    wait_secs: Annotated[
        int | None,
        Field(
            "Wait before `running`.",
            maximum=86_400,
            only="mcp",
        ),
    ] = None


class Resuming(Arguments, frozen=True):
    resume: Annotated[str | None, Field("See `next_call`.", only="mcp")] = None


class Paging(Arguments, frozen=True):
    run: Annotated[str | None, Field("A run, for its log.", only="mcp")] = None
    offset: Annotated[int | None, Field("Where in the log.", only="mcp")] = None

    def issues(self) -> Iterator[Issue]:
        if self.offset is not None and self.run is None:
            yield Issue(scope="field", rule="needs", message="needs `run`", field="offset", label="offset")


class Tool(Struct, frozen=True, kw_only=True, eq=False):
    name: str
    function: Callable[[Call, Any], Result | Awaitable[Result]]
    arguments: type[Arguments]
    result: type[Result]
    doc: str
    commands: tuple[str, ...]
    example: str
    effects: Effects
    scheduling: Scheduling
    scheduling_of: Callable[[Any], Scheduling] | None
    may_answer_running: bool
    private: bool
    rooted: bool
    show: Callable[[Any, Any], str | None] | None

    @property
    def is_async(self) -> bool:
        return bool(self.function.__code__.co_flags & _CO_COROUTINE)

    @property
    def short_description(self) -> str:
        return " ".join(self.doc.split())

    @property
    def description(self) -> str:
        return f"{self.short_description} Command line: `{NAME} {self.commands[0]}`."

    def parameters(self, surface: Literal["mcp", "cli"]) -> list[Parameter]:
        lasting = self.scheduling != "quick"
        shared = [
            (Rooting, self.rooted),
            (Waiting, lasting or self.may_answer_running),
            (Resuming, lasting),
            (Paging, lasting),
        ]
        groups = [self.arguments, *(group for group, applies in shared if applies)]
        return [each for group in groups for each in parameters_of(group) if each.field.only in (None, surface)]


def tool(
    *commands: str,
    effects: Effects,
    example: str = "",
    scheduling: Scheduling = "quick",
    scheduling_of: Callable[[Any], Scheduling] | None = None,
    may_answer_running: bool = False,
    private: bool = False,
    rooted: bool = True,
    show: Callable[[Any, Any], str | None] | None = None,
) -> Callable[[Callable[[Call, Any], Result | Awaitable[Result]]], Tool]:
    """Declare a tool, named after its function and described by its docstring.

    - `commands` are its command-line spellings: words, then perhaps a flag that tells it from a sibling
      (`specmap --check`). `example` is what follows them in its help.
    - `scheduling_of(args)` overrides `scheduling` for one call.
    - `may_answer_running` is for a quick tool that waits on something which loads apart from it. Its run can be
      dropped, and answered with `running`, when the host's limit is near.
    - A `private` tool sees submitted source, so nothing of its run is stored.
    - One that is not `rooted` needs no project.
    - `show(result, args)` gives the command line's stdout, in place of the report, unless it is `None`.
    """

    def declare(function: Callable[[Call, Any], Result | Awaitable[Result]]) -> Tool:
        if not function.__doc__:
            raise TypeError(f"tool `{function.__name__}` needs a docstring")
        return Tool(
            name=function.__name__,
            function=function,
            arguments=function.__annotations__["args"],
            result=function.__annotations__["return"],
            doc="\n".join(line.strip() for line in function.__doc__.strip().splitlines()),
            commands=commands,
            example=example,
            effects=effects,
            scheduling=scheduling,
            scheduling_of=scheduling_of,
            may_answer_running=may_answer_running,
            private=private,
            rooted=rooted,
            show=show,
        )

    return declare


class Resources(Struct, frozen=True, kw_only=True):
    """A family of MCP resources: those whose URI starts as `template` does, up to its `{`."""

    template: str
    name: str
    description: str
    mime_type: str = "text/plain"
    rooted: bool = True
    """Read from the project, and so absent when the server was started outside one."""
    entries: Callable[[Call], Iterable[tuple[str, str]]]
    """The URI and name of each one worth listing. Runs in a thread, as `read` does."""
    read: Callable[[Call, str], str | None]
    """The text at a URI, or `None` if there is none."""


class Prompt(Struct, frozen=True, kw_only=True):
    name: str
    description: str
    text: str


class Registry:
    """A set of tools, resources and prompts. `a | b` composes two, and refuses two members of one name."""

    def __init__(
        self, tools: Iterable[Tool] = (), resources: Iterable[Resources] = (), prompts: Iterable[Prompt] = ()
    ) -> None:
        self.tools: dict[str, Tool] = _by_name("tool", tools)
        self.resources: dict[str, Resources] = _by_name("resource", resources)
        self.prompts: dict[str, Prompt] = _by_name("prompt", prompts)

    def __or__(self, other: "Registry") -> "Registry":
        return Registry(
            [*self.tools.values(), *other.tools.values()],
            [*self.resources.values(), *other.resources.values()],
            [*self.prompts.values(), *other.prompts.values()],
        )

    def only(self, names: Collection[str]) -> "Registry":
        """These of its tools. Results may point to its resources, so those stay; its prompts may need other tools."""
        tools = [tool for tool in self if tool.name in names]
        return Registry(tools, self.resources.values() if tools else ())

    def __iter__(self) -> Iterator[Tool]:
        return iter(self.tools.values())


def _by_name(kind: str, members: Iterable[Any]) -> dict[str, Any]:
    named: dict[str, Any] = {}
    for member in sorted(members, key=lambda member: member.name):
        if named.get(member.name, member) is not member:
            raise Refusal(f"two registries both have a {kind} named `{member.name}`; enable only one of them")
        named[member.name] = member
    return named
