"""Finding the targets that cannot build here, so that the floor can cover all the others."""

from msgspec import Struct

from rust_ai_native.adapters.cargo.features import enabled_features
from rust_ai_native.adapters.cargo.messages import Diagnostic
from rust_ai_native.adapters.cargo.metadata import Target
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.settings import SINGLE_TARGETS, TARGET_KINDS
from rust_ai_native.adapters.gates.floor.configurations import check_compiles
from rust_ai_native.adapters.project.paths import SETTINGS
from rust_ai_native.supervisor.quantities import some_of
from rust_ai_native.supervisor.tools.call import Call

_NEEDS_NIGHTLY = ("E0554", "E0658")
"""rustc's errors for `#![feature]` on a stable toolchain, and for the use of an unstable feature."""


class BuildableTargets(Struct, frozen=True):
    targets: tuple[str, ...]
    """For `[build] targets`."""
    left_out: dict[str, Diagnostic | None]
    """Each with its first error, if that is in its root file."""

    @property
    def explanation(self) -> str:
        text = f"`targets` in {SETTINGS} leaves out what does not build here: {some_of(list(self.left_out))}"
        first = next(filter(None, self.left_out.values()), None)
        return f"{text} ({first.file}:{first.line}: {first.message})" if first else text


async def buildable_targets(call: Call, selection: Selection) -> BuildableTargets | None:
    """`None` unless some targets fail, and all of those may be left out.

    A bench may always be, since `cargo test` never builds it. Any other target must fail for want of a nightly
    compiler: an ordinary error in it is for the user to fix.
    """
    messages = (await check_compiles(call, selection, keep_going=True)).messages
    assert messages
    built = {(each.package_id, each.target.kind[0], each.target.name) for each in messages.artifacts}
    enabled = await call.in_thread(enabled_features, call, selection)
    left_out: dict[str, Diagnostic | None] = {}
    others: set[str] = set()
    for package in selection.packages:
        for target in package.targets:
            kind = target.kind[0]
            if (package.id, kind, target.name) in built:
                # Named on the command line, it would be an error in a configuration that lacks its features.
                others |= set() if target.required_features else {f"{kind}:{target.name}"}
            elif enabled[package.name].issuperset(target.required_features):
                errors = [each for each in messages.errors if _is_in_root_of(target, each)]
                needs_nightly = any(each.code in _NEEDS_NIGHTLY for each in errors)
                if kind != "bench" and not (kind in ("example", "test") and needs_nightly):
                    return None
                left_out[f"{kind}:{target.name}"] = errors[0] if errors else None
    if not left_out:
        return None
    broken_kinds = {SINGLE_TARGETS[name.partition(":")[0]] for name in left_out}
    singles = [name for name in others - left_out.keys() if SINGLE_TARGETS.get(name.partition(":")[0]) in broken_kinds]
    return BuildableTargets((*(kind for kind in TARGET_KINDS if kind not in broken_kinds), *sorted(singles)), left_out)


def _is_in_root_of(target: Target, error: Diagnostic) -> bool:
    return bool(error.file) and target.src_path.endswith(f"/{error.file}")
