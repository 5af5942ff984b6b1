"""The arguments of `cargo_test`."""

from typing import Annotated

from rust_ai_native.adapters.project.arguments import FeatureArguments
from rust_ai_native.supervisor.tools.fields import Field, not_blank


class TestArgs(FeatureArguments, frozen=True, kw_only=True):
    filter: Annotated[
        str | None,
        Field(
            "Part of a test's name, or its whole id.",
            rules=(not_blank,),
            positional=True,
            flags=("--filter",),
        ),
    ] = None
    package: Annotated[str | None, Field("Only this package.", rules=(not_blank,))] = None
    test: Annotated[str | None, Field("Only this integration test target.", rules=(not_blank,))] = None
    lib: Annotated[bool, Field("Only the library's unit tests.")] = False
    doc: Annotated[bool, Field("Only doctests.")] = False
    exact: Annotated[bool, Field("`filter` is a whole name.")] = False
    ignored: Annotated[bool, Field("Run the ignored tests instead.")] = False
    show_output: Annotated[bool, Field("Show what passing tests print.")] = False
    update_snapshots: Annotated[bool, Field("Accept new insta and expect-test snapshots.")] = False
