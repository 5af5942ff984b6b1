"""The code of a file that some builds leave out, and how to say so."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.source.tokens.cfg import options_in
from rust_ai_native.adapters.unchecked.compilations import Compilations
from rust_ai_native.adapters.unchecked.modules import ModuleTree, Route

_PREDICATE_CHARACTERS = 60


class InactiveCode(Struct, frozen=True):
    file: str
    lines: tuple[int, int] | None
    """The first and the last. `None` for the whole file."""
    cause: str
    conditions: tuple[str, ...] = ()
    """Those within the file."""
    predicate: str | None = None
    """The one that is false, if that is the cause."""

    @property
    def is_behind_a_feature(self) -> bool:
        return any(name == "feature" for name, _ in options_in(self.predicate or ""))

    def described(self, root: Path) -> str:
        line = f":{self.lines[0]}" if self.lines else ""
        return f"{self.file.removeprefix(f'{root}/')}{line} ({self.cause})"


def inactive_code(tree: ModuleTree, file: str, builds: Sequence[Compilations]) -> Iterator[InactiveCode]:
    """The outermost parts of a file that none of `builds` compiles."""
    routes = tree.routes[file]
    if not is_compiled(routes, (), builds):
        yield _whole_file(file, routes, builds)
        return
    reported_to = 0
    for gated in tree.files[file].gated:
        if gated.end_line > reported_to and not is_compiled(routes, gated.conditions, builds):
            reported_to = gated.end_line
            predicate = _first_false(routes, gated.conditions, builds)
            yield InactiveCode(file, (gated.line, gated.end_line), _cfg(predicate), gated.conditions, predicate)


def is_compiled(routes: Iterable[Route], conditions: tuple[str, ...], builds: Sequence[Compilations]) -> bool:
    return any(
        build.compiles(route.package, route.target, route.conditions + conditions)
        for route in routes
        for build in builds
    )


def listed(names: Iterable[str], width: int) -> str:
    """As many of the names as fit in `width`, but at least one, and a count of the rest."""
    rest = list(dict.fromkeys(names))
    shown = rest[:1]
    while len(shown) < len(rest) and len(", ".join(rest[: len(shown) + 1])) <= width:
        shown.append(rest[len(shown)])
    more = f" and {len(rest) - len(shown)} more" if len(shown) < len(rest) else ""
    return ", ".join(shown).encode(errors="replace").decode() + more  # A file's name need not be UTF-8.


def _whole_file(file: str, routes: list[Route], builds: Sequence[Compilations]) -> InactiveCode:
    for route in routes:
        if any(build.builds(route.package, route.target) for build in builds):
            bare = Route(route.package, route.target, (), False)
            predicate = _first_false([bare], route.conditions, builds)
            return InactiveCode(file, None, _cfg(predicate), (), predicate)
    package, target = routes[0].package, routes[0].target
    missing = builds[0].missing_features(package, target)
    why = f"needs the feature {', '.join(missing)}" if missing else "is not built"
    return InactiveCode(file, None, f"{target.kind[0]} {target.name} {why}")


def _first_false(routes: list[Route], conditions: tuple[str, ...], builds: Sequence[Compilations]) -> str:
    """The outermost predicate that turns the code off."""
    counts = range(1, len(conditions) + 1)
    return next(conditions[count - 1] for count in counts if not is_compiled(routes, conditions[:count], builds))


def _cfg(predicate: str) -> str:
    if len(predicate) > _PREDICATE_CHARACTERS:
        predicate = f"{predicate[:_PREDICATE_CHARACTERS]}..."
    return f"cfg({predicate})"
