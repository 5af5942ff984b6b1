"""The tool sets that `--tools` composes, and the commands beside them. A set is imported only if it is used."""

from collections.abc import Callable, Iterable, Iterator

from rust_ai_native.supervisor.cli.program import StreamCommand
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.declare import Registry, Tool
from rust_ai_native.supervisor.tools.fields import Place, Violation


def _core() -> Registry:
    from rust_ai_native.adapters import guidance
    from rust_ai_native.adapters.conform import tools as conform
    from rust_ai_native.adapters.gates import tools as gates
    from rust_ai_native.adapters.oracle import tools as oracle
    from rust_ai_native.adapters.specmap import tools as specmap
    from rust_ai_native.adapters.upkeep import tools as upkeep

    return gates.REGISTRY | conform.REGISTRY | specmap.REGISTRY | upkeep.REGISTRY | oracle.REGISTRY | guidance.REGISTRY


def _dev() -> Registry:
    from rust_ai_native.adapters.dev import tools as dev

    return dev.REGISTRY


def _snippets() -> Registry:
    from rust_ai_native.adapters.snippets import tools as snippets

    return snippets.REGISTRY


SETS: dict[str, Callable[[], Registry]] = {"core": _core, "dev": _dev, "snippets": _snippets}
EVERYDAY = (
    *("floor", "tcg_validate", "cargo_check", "cargo_test", "untested", "tidy"),
    *("find_symbol", "find_references", "outline", "rename"),
)
SELDOM_NEEDED = ("language", "engine", "fast_loop", "both_runners")
"""Arguments that are taken everywhere, but listed only beside `core`."""
SET_NAMES = ("everyday", *SETS)


def compose(names: Iterable[str]) -> Registry:
    """The tools that `--tools` names: sets and single tools, which may overlap."""
    registry, singles = Registry(), set[str]()
    for name in names:
        if name in SETS:
            registry |= SETS[name]()
        else:
            singles.update(EVERYDAY if name == "everyday" else [name])
    for load in SETS.values():
        if missing := singles - registry.tools.keys():
            registry |= load().only(missing)
    if unknown := sorted(singles - registry.tools.keys()):
        tools = ", ".join(sorted(name for load in SETS.values() for name in load().tools))
        raise Refusal(f"no set or tool `{unknown[0]}`; the sets are {', '.join(SET_NAMES)}, and the tools {tools}")
    return registry


def check_names(names: str, place: Place) -> Violation | None:
    """The rule for a value of `--tools`."""
    try:
        compose(names.split(","))
    except Refusal as refusal:
        return Violation("one_of", str(refusal))
    return None


def commands() -> Iterator[list[Tool | StreamCommand]]:
    """Every tool of every set, and what only the command line has. Those that must start soonest come first."""
    from rust_ai_native.adapters.conform import tools as conform

    yield [*conform.REGISTRY]
    from rust_ai_native.adapters.specmap import tools as specmap

    yield [*specmap.REGISTRY, *specmap.COMMANDS]
    from rust_ai_native.adapters.upkeep import tools as upkeep

    yield [*upkeep.REGISTRY]
    from rust_ai_native.adapters.gates import tools as gates
    from rust_ai_native.adapters.gates.loosening import tools as loosening

    yield [*gates.REGISTRY, *loosening.STREAM_COMMANDS]
    from rust_ai_native.adapters.oracle import tools as oracle

    yield [*oracle.REGISTRY, *oracle.STREAM_COMMANDS]
    from rust_ai_native.adapters.dev import tools as dev

    yield [*dev.REGISTRY]

    from rust_ai_native.adapters.hosts import tools as hosts

    yield hosts.commands(compose)
    from rust_ai_native.adapters.snippets import tools as snippets

    yield [*snippets.REGISTRY, *snippets.STREAM_COMMANDS]
    from rust_ai_native.adapters.operate import tools as operate

    yield [*operate.COMMANDS, *operate.STREAM_COMMANDS]
