"""The arguments of `untested`."""

from typing import Annotated

from rust_ai_native.adapters.project.arguments import FeatureArguments
from rust_ai_native.supervisor.tools.fields import Field, not_blank


class UntestedArgs(FeatureArguments, frozen=True, kw_only=True):
    base: Annotated[str | None, Field("A git revision, in place of HEAD.", rules=(not_blank,))] = None
    lcov: Annotated[
        str | None, Field("Run all tests, and write every line's count to this file.", rules=(not_blank,), only="cli")
    ] = None
