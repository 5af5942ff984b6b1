"""The declaration of `tcg_bench`."""

from rust_ai_native.adapters.oracle.benchmark.arguments import BenchArgs
from rust_ai_native.adapters.oracle.benchmark.results import Benched
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.declare import BUILDS, tool


@tool("tcg bench", effects=BUILDS, scheduling="heavy", example="--corpus corpus --report bench.json")
async def tcg_bench(call: Call, args: BenchArgs) -> Benched:
    """Compare the oracle with cargo on a corpus of drafts, time it, and write a report.

    It fails if any case disagrees. Cargo checks every case, so expect minutes.
    """
    from rust_ai_native.adapters.oracle.benchmark.engine import bench

    return await bench(call, args)
