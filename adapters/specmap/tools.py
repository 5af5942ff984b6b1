"""The traceability tools."""

from typing import Annotated

from rust_ai_native.adapters.project.arguments import RustArguments
from rust_ai_native.adapters.specmap.results import SpecmapReport, Trace
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.declare import OVERWRITES, READS, Effects, Registry, Resources, tool
from rust_ai_native.supervisor.tools.fields import Field, not_blank


class SpecmapCheckArguments(RustArguments, frozen=True, kw_only=True):
    base: Annotated[
        str | None, Field("Accept the bad tags that this git revision had, not those of HEAD.", rules=(not_blank,))
    ] = None


@tool("specmap", effects=OVERWRITES)
def specmap_write(call: Call, args: RustArguments) -> SpecmapReport:
    """Rebuild specmap.json, the index of spec units and the code tagged with them. Run it after editing a spec or
    tagged code. Reports what changed, and lists suspect edges, orphans and warnings without failing on them."""
    from rust_ai_native.adapters.specmap import gate

    return gate.write(call)


@tool("specmap --check", effects=READS)
def specmap_check(call: Call, args: SpecmapCheckArguments) -> SpecmapReport:
    """Fail if specmap.json is out of date, a tag pins an older revision than its spec unit has, a new tag names no
    unit, a `pub` item has no tag, or a file cannot be read. Writes nothing."""
    from rust_ai_native.adapters.specmap import gate

    return gate.check(call, args.base)


@tool("specmap --gate", effects=READS)
def specmap_gate(call: Call, args: SpecmapCheckArguments) -> SpecmapReport:
    """Fail if a `pub` item has no tag. For projects that do not commit specmap.json: it is not compared or written."""
    from rust_ai_native.adapters.specmap import gate

    return gate.gate(call, args.base)


class TraceArguments(RustArguments, frozen=True, kw_only=True):
    target: Annotated[
        str,
        Field(
            "A spec:// URI, or a tagged item's symbol or its end: `app::config::load`, `load`.",
            rules=(not_blank,),
            positional=True,
        ),
    ]
    json: Annotated[bool, Field("Answer in JSON, for every symbol that matches.", excludes="prose")] = False
    prose: Annotated[bool, Field("Answer in Markdown, cached in .ledger/. Wins over `json`.")] = False


@tool("trace explain", "trace", effects=Effects(read_only=False), example="spec://app/API#errors")
def trace_explain(call: Call, args: TraceArguments) -> Trace:
    """Show the code that implements, verifies or deviates from a spec unit, or the spec units behind a symbol. Reads
    the files as they are now, not specmap.json."""
    from rust_ai_native.adapters.specmap.trace.explain import explain

    return explain(call, args.target, "prose" if args.prose else "json" if args.json else "text")


def _sections(call: Call) -> list[tuple[str, str]]:
    from rust_ai_native.adapters.specmap import resources

    return resources.sections(call)


def _unit_text(call: Call, uri: str) -> str | None:
    from rust_ai_native.adapters.specmap import resources

    return resources.unit_text(call, uri)


_UNITS = Resources(
    template="spec://{+document}{#anchor}",
    name="spec-units",
    description="The text of a spec unit, at the URI that tags use.",
    entries=_sections,
    read=_unit_text,
)

REGISTRY = Registry([specmap_write, specmap_check, trace_explain], [_UNITS])
COMMANDS = Registry([specmap_gate])
