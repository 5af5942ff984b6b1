"""What a rule is. Each lives in a module of its own, whose docstring is its page in the manual."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from msgspec import Struct

if TYPE_CHECKING:
    from rust_ai_native.adapters.conform.project import Project, ScannedFile
    from rust_ai_native.adapters.source.facts import Site

# The reference's names for the requirements behind the rules. Only the SARIF report has them.
DISCIPLINE = "discipline://rust-ai-native-lang/"
BANS = DISCIPLINE + "guide#bans-and-escape-hatches"
SURFACE = DISCIPLINE + "guide#surface-form"
DOCTESTS = DISCIPLINE + "cards/scaffold-g-doctests#ops"
DIAGNOSTICS = DISCIPLINE + "cards/scaffold-f-structured-diagnostics#ops"
URI = "spec://PROJECT/DOC#ANCHOR"
DEVIATE = f'put `// @spec(deviates = "{URI}", reason = "...")` above the function or item that holds it'


class Hit(Struct, frozen=True, gc=False):
    """What a rule found."""

    file: str
    line: int
    key: str | None
    problem: str
    fix: str
    evidence: str
    reason: str | None = None
    """That of the deviation which acknowledges it."""


class Advice(Struct, frozen=True):
    """What `tcg_validate` tells an agent whose draft breaks the rule."""

    problem: str
    remedy: str


ADD_EXAMPLE = Advice("a public item has no example", "add one compiled example")
CITE_REQUIREMENT = Advice("an error does not say what it enforces", "name the `spec://` requirement, and what to fix")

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

    def key(self, name: str, *, in_reference: bool = True) -> str:
        series = f"{name}#" if in_reference else f"{name}#+"
        self._counts[series] += 1
        return f"{series}{self._counts[series] - 1}"


def production_sites(project: "Project", file: "ScannedFile", sites: "list[Site]") -> Iterator[tuple["Site", str]]:
    """Each site of `src/` outside test code, with its key."""
    if not file.in_src or all(site.in_test for site in sites) or file.path in project.test_files:
        return
    ordinals = Ordinals()
    test_file_in_reference = file.path in project.test_files_in_reference
    for site in sites:
        in_reference = site.in_reference and not (site.test_in_reference or test_file_in_reference)
        if in_reference or not site.in_test:
            key = ordinals.key(site.name, in_reference=in_reference)
            if not site.in_test:
                yield project.placed(file, site), key


def site_hit(file: "ScannedFile", site: "Site", key: str, fact: str, problem: str, fix: str) -> Hit:
    """A finding that a deviation acknowledges, if that gives its reason."""
    flags = f"test={str(site.in_test).lower()},dev={str(bool(site.reason)).lower()}"
    if site.reason == "":
        problem, fix = f"{problem}, under a deviation with no reason", 'add `reason = "..."` to the deviation'
    evidence = f"{fact}({site.name},{flags})"
    return Hit(file.path, site.line, key, problem, fix, evidence, site.reason or None)
