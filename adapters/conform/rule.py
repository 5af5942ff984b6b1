"""What a rule is. Each lives in a module of its own, whose docstring is its page in the manual."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from msgspec import Struct

if TYPE_CHECKING:
    from rust_ai_native.adapters.conform.project import Project, Source
    from rust_ai_native.adapters.source.facts import Site

DISCIPLINE = "discipline://rust-ai-native-lang/"
BANS = DISCIPLINE + "guide#bans-and-escape-hatches"
SURFACE = DISCIPLINE + "guide#surface-form"
DOCTESTS = DISCIPLINE + "cards/scaffold-g-doctests#ops"
DIAGNOSTICS = DISCIPLINE + "cards/scaffold-f-structured-diagnostics#ops"
DEVIATE = 'mark the function `#[spec(deviates = "spec://...", reason = "...")]`'


class Hit(Struct, frozen=True, gc=False):
    """What a rule found."""

    file: str
    line: int
    key: str | None
    problem: str
    fix: str
    evidence: str
    reason: str | None = None
    """Acknowledges it."""
    added: bool = False
    """The reference does not report it."""


class Advice(Struct, frozen=True):
    """What the oracle tells an agent whose draft breaks the rule."""

    problem: str
    remedy: str
    section: str


ADD_EXAMPLE = Advice("a public item has no example", "add one compiled example", "GUIDE-AI-NATIVE-RUST §3 Class G")
CITE_REQUIREMENT = Advice(
    "an error does not say what it enforces",
    "name the `spec://` requirement and a fix surface",
    "GUIDE-AI-NATIVE-RUST §4",
)

Check = Callable[["Project"], Iterable[Hit]]


class Rule(Struct, frozen=True):
    name: str
    uri: str
    check: Check
    doc: str
    advice: Advice | None

    @property
    def why(self) -> str:
        return " ".join(self.doc.partition("\nWhy: ")[2].partition("\n\n")[0].split())


def rule(name: str, uri: str, advice: Advice | None = None) -> Callable[[Check], Rule]:
    return lambda check: Rule(name, uri, check, (sys.modules[check.__module__].__doc__ or "").strip(), advice)


class Ordinals:
    """Numbers one file's facts of the same name: `unwrap#0`, `unwrap#1`.

    Facts that the reference does not number have their own series, `unwrap#+0`, so that no stored number shifts.
    """

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def key(self, name: str, *, classic: bool = True) -> str:
        series = f"{name}#" if classic else f"{name}#+"
        self._counts[series] += 1
        return f"{series}{self._counts[series] - 1}"


def production_sites(project: "Project", file: "Source", sites: "list[Site]") -> Iterator[tuple["Site", str, bool]]:
    """Each site of `src/` outside test code, with its key and whether the reference numbers it."""
    if not file.in_src or all(site.in_test for site in sites) or file.path in project.test_files:
        return
    ordinals = Ordinals()
    classic_test_file = file.path in project.classic_test_files
    for site in sites:
        classic = site.classic and not (site.classic_test or classic_test_file)
        if classic or not site.in_test:
            key = ordinals.key(site.name, classic=classic)
            if not site.in_test:
                yield site, key, classic


def site_hit(file: "Source", site: "Site", key: str, classic: bool, fact: str, problem: str, fix: str) -> Hit:
    """A finding that a deviation acknowledges, if that gives its reason."""
    flags = f"test={str(site.in_test).lower()},dev={str(bool(site.reason)).lower()}"
    if site.reason == "":
        problem, fix = f"{problem}, under a deviation with no reason", 'add `reason = "..."` to the deviation'
    added = not classic or site.reason == ""
    return Hit(file.path, site.line, key, problem, fix, f"{fact}({site.name},{flags})", site.reason or None, added)
