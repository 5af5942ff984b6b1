"""The upkeep tools."""

import re
from typing import Annotated

from rust_ai_native.adapters.project import paths
from rust_ai_native.adapters.project.arguments import RustArguments
from rust_ai_native.adapters.source.keywords import KEYWORDS
from rust_ai_native.adapters.source.tags.uri import spec_uri
from rust_ai_native.adapters.upkeep.results import CodemodReport, HealthReport, InitReport, LedgerReport, TripwireReport
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.declare import OVERWRITES, READS, WRITES, Effects, Registry, tool
from rust_ai_native.supervisor.tools.fields import Field, Place, Violation, inside_root, not_blank


def _namespace(name: str, place: Place) -> Violation | None:
    if name.isprintable() and re.fullmatch(r'[^ #"\\/][^ #"\\]*', name):
        return None
    message = "must fit in a spec:// URI: not empty, no leading `/`, and no space, `#`, quote or backslash"
    return Violation("namespace", message, {"namespace": name})


def _cell_name(name: str, place: Place) -> Violation | None:
    if not re.fullmatch("[a-z_][a-z0-9_]*", name):
        return Violation("cell_name", "must be snake_case: a-z, 0-9 and `_`, with no digit first", {"cell": name})
    if name in KEYWORDS or name in ("lib", "main"):
        return Violation("cell_name", f"Rust or cargo reserves `{name}`; choose another", {"cell": name})
    return None


def _seam_name(name: str, place: Place) -> Violation | None:
    if name.isidentifier():
        return None
    return Violation("seam_name", "must be a trait's bare name, such as `DepSolver`", {"seam": name})


def _variant_name(name: str, place: Place) -> Violation | None:
    if name[:1].isalpha() and name.replace("-", "_").isidentifier():
        return None
    return Violation("variant_name", "must be a letter, then letters, digits, `_` or `-`", {"variant": name})


class InitArgs(RustArguments, frozen=True, kw_only=True):
    namespace: Annotated[
        str | None, Field("The NAME of this project's spec://NAME/ URIs. Default: its folder's.", rules=(_namespace,))
    ] = None
    force: Annotated[bool, Field("Back up both policies and write them anew. Registries and baselines stay.")] = False
    specmark: Annotated[bool, Field("Also copy in the `specmark` crate, for tags written as attributes.")] = False
    adopt: Annotated[
        bool, Field("Set up only the project's own checks, and accept today's failures and warnings. Runs the tests.")
    ] = False
    discipline: Annotated[bool, Field("With `adopt`: also gate every crate by conform and specmap.")] = False
    search_secs: Annotated[
        int, Field("With `adopt`: how long to try the further steps of the project's CI. 0 tries none.", minimum=0)
    ] = 600


@tool(
    "init",
    effects=OVERWRITES,
    example="--adopt",
    scheduling="slow",
    scheduling_of=lambda a: "heavy" if a.adopt else "quick",
)
async def init(call: Call, args: InitArgs) -> InitReport:
    """Set a Cargo project up: write the policies, baselines, registries and index that it lacks.

    On existing code pass `adopt`, after which the floor is green until the next new fault.
    """
    from rust_ai_native.adapters.upkeep.init import set_up

    return await set_up(
        call,
        args.namespace,
        force=args.force,
        with_specmark=args.specmark,
        adopting=args.adopt,
        discipline=args.discipline,
        search_secs=args.search_secs,
    )


class HealthArgs(RustArguments, frozen=True, kw_only=True):
    out: Annotated[str, Field("Where to write the snapshot.", rules=(inside_root,))] = paths.HEALTH


@tool("health", effects=WRITES)
def health(call: Call, args: HealthArgs) -> HealthReport:
    """Write and sum up an advisory snapshot of what is drifting towards a red gate: files near their line budget,
    public types without doctests, unwraps, deviations and frozen findings, per crate.
    """
    from rust_ai_native.adapters.upkeep.health import take_snapshot

    return take_snapshot(call, args.out)


class TripwireArgs(RustArguments, frozen=True, kw_only=True):
    base: Annotated[str | None, Field("Also count what was committed since this revision.", rules=(not_blank,))] = None
    debt: Annotated[str, Field("The debt registry.", rules=(inside_root,))] = paths.DEBT


@tool("tripwire", effects=READS, example="--base origin/main")
async def tripwire(call: Call, args: TripwireArgs) -> TripwireReport:
    """List the recorded debts that watch a file which has changed. Advice only: the result is green either way."""
    from rust_ai_native.adapters.upkeep.tripwire import find_fired

    return await find_fired(call, args.debt, args.base)


class LedgerArgs(RustArguments, frozen=True, kw_only=True):
    check: Annotated[bool, Field("Write nothing, and be red if a view is missing or stale.")] = False
    debt: Annotated[str, Field("The debt registry.", rules=(not_blank,), only="cli")] = paths.DEBT
    intent: Annotated[str, Field("The intent registry.", rules=(not_blank,), only="cli")] = paths.INTENT


@tool("ledger render", effects=WRITES, example="--check")
def ledger_render(call: Call, args: LedgerArgs) -> LedgerReport:
    """Render the debt and intent registries as discipline/DEBT.md and discipline/INTENT.md."""
    from rust_ai_native.adapters.upkeep.ledger import render_views

    return render_views(call, args.debt, args.intent, check=args.check)


class CellArgs(RustArguments, frozen=True, kw_only=True):
    crate: Annotated[
        str,
        Field(
            "The crate's folder; `.` for the root.",
            aliases=("crate_dir",),
            rules=(inside_root,),
            flags=("--crate-dir",),
            positional=True,
        ),
    ]
    cell: Annotated[str, Field("The new module's name.", rules=(_cell_name,), flags=("--cell",), positional=True)]
    seam: Annotated[
        str, Field("The trait that it is to implement.", rules=(_seam_name,), flags=("--seam",), positional=True)
    ]
    variant: Annotated[
        str,
        Field(
            "What tells it from the seam's other cells.", rules=(_variant_name,), flags=("--variant",), positional=True
        ),
    ]
    spec_uri: Annotated[
        str, Field("The spec unit that it implements.", rules=(spec_uri,), flags=("--spec-uri",), positional=True)
    ]


@tool(
    "codemod add-cell",
    effects=Effects(read_only=False, idempotent=False, open_world=True, writes=True),
    example=". sat DepSolver sat spec://app/solver#sat",
    scheduling="slow",
)
async def codemod_add_cell(call: Call, args: CellArgs) -> CodemodReport:
    """Add a cell to a library: a module with a tagged type, its `pub mod` line and a smoke test.

    The type is named after the variant and the seam (`SatDepSolver`). Unless `cargo check` then passes, all is undone.
    """
    from rust_ai_native.adapters.upkeep.codemod import Cell, add_cell

    return await add_cell(call, args.crate, Cell(args.cell, args.seam, args.variant, args.spec_uri))


REGISTRY = Registry([init, health, tripwire, ledger_render, codemod_add_cell])
