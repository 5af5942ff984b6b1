"""The arguments of `cargo_test`."""

from typing import Annotated

from rust_ai_native.adapters.project.arguments import FeatureArguments
from rust_ai_native.supervisor.tools.fields import Field, not_blank


class TestArgs(FeatureArguments, frozen=True, kw_only=True):
    filter: Annotated[
        str | None,
        Field("Run the tests whose names contain this.", rules=(not_blank,), positional=True, flags=("--filter",)),
    ] = None
    package: Annotated[str | None, Field("One package. Default: the workspace.", rules=(not_blank,))] = None
