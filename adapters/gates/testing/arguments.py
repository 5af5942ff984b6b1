"""The arguments of `test_gate` and `fast_loop`."""

import re
from collections.abc import Iterator
from typing import Annotated

from rust_ai_native.adapters.gates.arguments import Selecting
from rust_ai_native.adapters.project.arguments import FeatureArguments
from rust_ai_native.adapters.project.paths import TESTS_BASELINE
from rust_ai_native.supervisor.errors import Issue
from rust_ai_native.supervisor.tools.fields import Field, Place, Violation, inside_root, not_blank


def _shard(value: str, place: Place) -> Violation | None:
    found = re.fullmatch(r"(?:count|hash|slice):([1-9]\d{0,5})/(\d{1,6})", value, re.ASCII)
    if found and int(found[1]) <= int(found[2]):
        return None
    return Violation(
        "partition", "must be `hash:M/N`, `count:M/N` or `slice:M/N`, with M from 1 to N", {"found": value}
    )


def _profile_name(value: str, place: Place) -> Violation | None:
    """It names a folder too, the one that holds the report."""
    if re.fullmatch(r"\w[\w.-]*", value):
        return None
    return Violation("profile_name", "must be a profile's name, such as `ci`", {"found": value})


class TestGateArgs(Selecting, frozen=True, kw_only=True):
    baseline: Annotated[str, Field("The file of known failures.", rules=(inside_root,))] = TESTS_BASELINE
    profile: Annotated[str | None, Field("A nextest profile of the project's.", rules=(_profile_name,))] = None
    partition: Annotated[str | None, Field("Gate one shard of the tests, such as `hash:1/4`.", rules=(_shard,))] = None

    def issues(self) -> Iterator[Issue]:
        if self.base and not self.changed:
            yield Issue(scope="field", rule="needs", message="needs `changed`", field="base", label="base")


class FastLoopArgs(FeatureArguments, frozen=True, kw_only=True):
    cell: Annotated[str | None, Field("One package. Default: each in turn.", rules=(not_blank,))] = None
    budget_secs: Annotated[int, Field("Seconds that one package may take.", flags=("--budget", "--budget-secs"))] = 60
    enforce_budget: Annotated[bool, Field("Be red if a package takes longer.")] = False
