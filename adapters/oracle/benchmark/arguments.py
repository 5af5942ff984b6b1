"""The arguments of `tcg_bench`."""

from typing import Annotated

from rust_ai_native.adapters.oracle.validation.arguments import Engine
from rust_ai_native.adapters.project.arguments import RustArguments
from rust_ai_native.supervisor.tools.fields import Field, inside_root

_WHERE = "Relative to the root; on the command line, to the working folder."


class BenchArgs(RustArguments, frozen=True, kw_only=True):
    corpus: Annotated[str, Field(f"The folder that holds `cases/*.json`. {_WHERE}", rules=(inside_root,))]
    report: Annotated[str, Field(f"The JSON file to write. {_WHERE}", rules=(inside_root,))]
    engine: Annotated[Engine, Field("The engine of `tcg_validate` to measure.")] = "analyzer"
