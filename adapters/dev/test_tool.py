"""The declaration of `cargo_test`."""

from collections.abc import Iterable
from typing import Annotated

from rust_ai_native.adapters.project.arguments import Features, RustArguments
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.declare import BUILDS, tool
from rust_ai_native.supervisor.tools.fields import Field, not_blank
from rust_ai_native.supervisor.tools.results import Result


class TestArgs(RustArguments, frozen=True, kw_only=True):
    filter: Annotated[
        str | None,
        Field("Run the tests whose names contain this.", rules=(not_blank,), positional=True, flags=("--filter",)),
    ] = None
    package: Annotated[str | None, Field("One package. Default: the workspace.", rules=(not_blank,))] = None
    features: Features = None


class TestReport(Result, kw_only=True):
    passed: int
    ignored: int
    failed: list[str] = []
    errors: list[str] = []
    """Each failure's output, or the compiler's errors."""
    near: list[str] = []

    def details(self) -> Iterable[str]:
        yield from self.errors
        yield from (f"FAILED {name}" for name in self.failed[len(self.errors) :])
        yield from (f"did you mean: {name}" for name in self.near)


@tool("cargo test", effects=BUILDS, pace="heavy", example="parses_dates --package my-crate")
async def cargo_test(call: Call, args: TestArgs) -> TestReport:
    """Run some tests, doctests included, and give each failure's output.

    A filter that matches nothing is red, and suggests near names. The baseline of known failures is not read.
    """
    from rust_ai_native.adapters.dev.test_run import run_tests

    return await run_tests(call, args)
