"""The tests baseline: which tests are known to fail, and what a run comes to in its light."""

from collections.abc import Collection
from pathlib import Path
from typing import Literal

from msgspec import Struct

from rust_ai_native.adapters.cargo.testing.outcomes import WHOLE_BINARY, TestRun, binary_of, name_of
from rust_ai_native.adapters.project.documents import read_json
from rust_ai_native.adapters.project.paths import TESTS_BASELINE
from rust_ai_native.adapters.source.moves import moves_since
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call

Standing = Literal["passing", "failing-known", "flaky", "obsolete"]
Known = dict[str, Standing]


class BaselineEntry(Struct):
    test: str
    status: Standing
    debt: str | None = None


class Baseline(Struct):
    entries: list[BaselineEntry]

    @property
    def known(self) -> Known:
        return {entry.test: entry.status for entry in self.entries}


class Judgement(Struct, frozen=True):
    newly_failing: list[str]
    unexpectedly_passing: list[str]
    tolerated: list[str]
    flaky: list[str]
    """Each with its outcome."""
    absent: list[str]


def load_known(path: Path) -> Known:
    if not path.exists():
        raise Refusal(f"there is no tests baseline at {path}; run `rust-ai-native init` to make one")
    return read_json(path, Baseline).known


def follow_tests(call: Call, known: Known, baseline: str = TESTS_BASELINE) -> None:
    """Rename, in place, the entries of tests whose file has moved. It blocks."""
    if known:
        moves = moves_since(call, baseline)
        for name in list(known):
            if (new := moves.test(name)) != name:
                known.setdefault(new, known.pop(name))


def is_tolerated(test_id: str, known: Known) -> bool:
    return known.get(test_id, "passing") != "passing"


def new_failures(run: TestRun, known: Known) -> list[str]:
    return [test_id for test_id in run.named("failed") if not is_tolerated(test_id, known)]


def names_tests_in(binary_id: str, known: Known) -> bool:
    return any(binary_of(test_id) == binary_id and name_of(test_id) != WHOLE_BINARY for test_id in known)


def judge(run: TestRun, known: Known, left_out: Collection[str] = ()) -> Judgement:
    """`left_out` are packages that did not run, so their entries are not absent."""
    unseen = (name for name in known if name not in run.outcomes and name not in run.elsewhere)
    return Judgement(
        newly_failing=new_failures(run, known),
        unexpectedly_passing=[name for name in run.named("passed") if known.get(name) == "failing-known"],
        tolerated=[name for name in run.named("failed") if is_tolerated(name, known)],
        flaky=sorted(
            f"{name} ({run.outcomes[name]})" for name in known if known[name] == "flaky" and name in run.outcomes
        ),
        absent=sorted(name for name in unseen if binary_of(name).partition("::")[0] not in left_out),
    )
