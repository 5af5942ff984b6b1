"""Whether a library's macros may register things at link time, as a plug-in registry does.

What one doctest registers is then seen by every other in the same program. One of those could go on passing after the
library has stopped registering the thing itself. So rustdoc runs all the doctests of such a library.
"""

from rust_ai_native.adapters.cargo.doctests.invocation import Invocation
from rust_ai_native.adapters.cargo.graph import PackageGraph
from rust_ai_native.adapters.cargo.ownership import Ownership
from rust_ai_native.supervisor.text import saved_text
from rust_ai_native.supervisor.tools.call import Call

_REGISTRIES = {"ctor", "inventory", "linkme"}
"""The crates that do it for others. Local code that does it by itself has to name a `link_section`."""


def may_register(call: Call, invocation: Invocation) -> bool:
    """It blocks."""
    built_from = PackageGraph(invocation.workspace).dependencies([invocation.package.name])
    if built_from & _REGISTRIES:
        return True
    ownership = Ownership(invocation.workspace)
    sources = (file for file in ownership.contents(call).files if file.endswith(".rs"))
    own_sources = (file for file in sources if ownership.package_of(file) in built_from)
    return any("link_section" in (saved_text(file) or "") for file in own_sources)
