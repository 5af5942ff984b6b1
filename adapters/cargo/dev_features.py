"""Libraries that build only thanks to a dev-dependency.

When cargo builds any test, it gives every library the features that dev-dependencies ask for. `cargo build`, and every
user of the library, gets none of those. So a green `--all-targets` build stands for a plain one only if the features
are the same both ways. Where they differ, the plain build must run too.
"""

from msgspec.structs import replace

from rust_ai_native.adapters.cargo.features import Unresolvable, package_builds
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.supervisor.tools.call import Call


def without_dev_dependencies(selection: Selection) -> Selection:
    """The libraries and binaries alone, for `cargo check` with its `flags()` and `target_flags()`."""
    return replace(selection, build=selection.build.without_dev_targets())


async def dev_dependencies_change_features(call: Call, selection: Selection) -> bool:
    """Whether `without_dev_dependencies` needs a build of its own. True in doubt."""
    has_dev_dependencies = any(need.kind == "dev" for each in selection.packages for need in each.dependencies)
    if not has_dev_dependencies or selection.build == selection.build.without_dev_targets():
        return False
    try:
        plain = await call.in_thread(package_builds, call, without_dev_dependencies(selection))
        tested = await call.in_thread(package_builds, call, selection)
    except Unresolvable:
        return True
    packages = {each.package for each in plain}
    with_tests = {(each.package, each.features) for each in tested if each.package in packages}
    return with_tests != {(each.package, each.features) for each in plain}
