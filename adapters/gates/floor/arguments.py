"""The floor's arguments."""

from typing import Annotated

from rust_ai_native.adapters.gates.arguments import Selecting
from rust_ai_native.supervisor.tools.fields import Field


class FloorArgs(Selecting, frozen=True, kw_only=True):
    ci: Annotated[bool, Field("Before a push: add the CI's slower steps.")] = False
    keep_going: Annotated[bool, Field("Run every step, even after a red one.")] = False
    tidy: Annotated[bool, Field("First run `tidy`, which changes files.")] = False
    fast_loop: Annotated[bool, Field("Add the fast-loop step.")] = False
    both_runners: Annotated[bool, Field("After nextest, run `cargo test` too: for tests that share process state.")] = (
        False
    )
    no_loosening: Annotated[bool, Field("Be red if a gate was loosened since HEAD (or `base`).")] = False
    quiet: Annotated[bool, Field("Print no step headers and no progress.", only="cli")] = False
