"""The declaration of `cargo_test`."""

from rust_ai_native.adapters.dev.testing.arguments import TestArgs
from rust_ai_native.adapters.dev.testing.results import TestReport
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.declare import BUILDS, Registry, tool


@tool("cargo test", effects=BUILDS, scheduling="heavy", example="parses_dates --package my-crate")
async def cargo_test(call: Call, args: TestArgs) -> TestReport:
    """Run some tests, doctests included, and give each failure's output.

    A filter that matches nothing is red, and says why. The baseline of known failures is not read.
    """
    from rust_ai_native.adapters.dev.testing.engine import run_tests

    return await run_tests(call, args)


REGISTRY = Registry([cargo_test])
