"""The arguments that the gates share."""

from typing import Annotated

from rust_ai_native.adapters.project.arguments import FeatureArguments
from rust_ai_native.supervisor.tools.fields import Field, not_blank


class Selecting(FeatureArguments, frozen=True, kw_only=True):
    changed: Annotated[
        bool, Field("Only the packages that the uncommitted change can affect, dependants included.")
    ] = False
    base: Annotated[
        str | None, Field("A git revision: what was committed since it counts as change too.", rules=(not_blank,))
    ] = None
