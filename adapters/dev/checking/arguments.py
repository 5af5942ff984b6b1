"""The arguments of `cargo_check`."""

from typing import Annotated

from rust_ai_native.adapters.project.arguments import FeatureArguments
from rust_ai_native.supervisor.tools.fields import Field, not_blank


class CargoCheckArgs(FeatureArguments, frozen=True, kw_only=True):
    package: Annotated[str | None, Field("Check this package only.", rules=(not_blank,))] = None
    clippy: Annotated[bool, Field("Run clippy as the floor does.")] = False
