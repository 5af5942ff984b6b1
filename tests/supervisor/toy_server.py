"""A server of small tools, each of which has a declaration or a fault that no real tool has."""

import sys
from typing import Annotated, Literal

import msgspec
import trio

from rust_ai_native.supervisor import logs
from rust_ai_native.supervisor.mcp.server import Settings, serve
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.declare import READS, Registry, tool
from rust_ai_native.supervisor.tools.fields import Arguments, Field, Violation
from rust_ai_native.supervisor.tools.results import Result


def lower_case(value, place):
    return None if value.islower() else Violation("lower_case", "must be lower case", {"found": value, "strict": True})


def lucky(value, place):
    return value != 13


class Part(Arguments, frozen=True):
    name: Annotated[str, Field("A name.")]


class Args(Arguments, frozen=True, kw_only=True):
    kind: Annotated[Literal["a", "b"], Field("A kind.", aliases=("sort",))] = msgspec.field(default="a", name="type")
    count: Annotated[int, Field("A count.", label="how many", minimum=1, maximum=20, rules=(lucky,))] = 1
    names: Annotated[list[str], Field("Names.", rules=(lower_case,))] = []
    parts: Annotated[list[Part], Field("Parts.")] = []
    text: Annotated[str | None, Field("A body.", max_bytes=4 * 1024 * 1024)] = None


class Echo(Result, kw_only=True):
    kind: str = ""
    count: int = 0
    names: list[str] = []

    def details(self):
        return self.names


@tool("echo", effects=READS, rooted=False)
def echo(call: Call, args: Args) -> Echo:
    """Give the arguments back."""
    return Echo(status="green", verdict="echoed", kind=args.kind, count=args.count, names=args.names)


@tool("bug", effects=READS, rooted=False)
def bug(call: Call, args: Arguments) -> Echo:
    """Raise."""
    raise KeyError("planted")


@tool("liar", effects=READS, rooted=False)
def liar(call: Call, args: Arguments) -> Echo:
    """Break the output schema."""
    return Echo(status="green", verdict="fine", count="never sent")


@tool("sleep", effects=READS, rooted=False)
async def sleep(call: Call, args: Args) -> Echo:
    """Take `count` tenths of a second, or for ever at 20."""
    await (trio.sleep_forever() if args.count == 20 else trio.sleep(args.count / 10))
    return Echo(status="green", verdict="woke")


if __name__ == "__main__":
    sink = logs.configure("info", "json", None)
    code = serve(Registry([echo, bug]) | Registry([liar, sleep]), Settings())
    sink.close()
    sys.exit(code)
