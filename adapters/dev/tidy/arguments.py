"""The arguments of `tidy`."""

from typing import Annotated

from rust_ai_native.adapters.project.arguments import RustArguments
from rust_ai_native.supervisor.tools.fields import Field


class TidyArgs(RustArguments, frozen=True, kw_only=True):
    clippy: Annotated[bool, Field("Also apply clippy's and rustc's sure fixes.")] = False
