"""The arguments that the gates share."""

from typing import Annotated

from rust_ai_native.adapters.project.arguments import FeatureArguments
from rust_ai_native.supervisor.tools.fields import Field, not_blank


class Selecting(FeatureArguments, frozen=True, kw_only=True):
    changed: Annotated[bool, Field("Only the packages affected since the last green floor (or `base`).")] = False
    base: Annotated[str | None, Field("A git revision to compare with.", rules=(not_blank,))] = None
