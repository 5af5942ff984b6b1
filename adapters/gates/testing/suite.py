"""Running every test once: under nextest, but through `cargo test` where nextest cannot."""

from collections.abc import Callable, Collection

import trio

from rust_ai_native.adapters.cargo.metadata import Package, Target
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.testing import nextest
from rust_ai_native.adapters.cargo.testing.libtest import cargo_test
from rust_ai_native.adapters.cargo.testing.outcomes import WHOLE_BINARY, TestRun
from rust_ai_native.adapters.project.manifests import has_harness
from rust_ai_native.supervisor.tools.call import Call


async def run_suite(
    call: Call,
    selection: Selection,
    known: Collection[str],
    plan: nextest.Plan | None = None,
    *,
    doctests: bool,
    on_built: Callable[[], None] = lambda: None,
) -> tuple[TestRun, TestRun]:
    """The tests, and the doctests that ran beside them. `on_built` is called once neither needs cargo's lock."""
    plan = plan or nextest.Plan()
    built = await nextest.build(call, selection)
    if isinstance(built, TestRun):
        return built, TestRun()
    custom = {id_: target for id_, target in _own_harnesses(selection, known).items() if id_ in built.binaries}
    documented = TestRun()

    async def run_doctests(flags: list[str]) -> None:
        nonlocal documented
        documented = await cargo_test(call, selection, ["--doc", "--no-fail-fast", *flags], on_built)

    flags = await selection.doctest_flags(call) if doctests else None
    async with trio.open_nursery() as nursery:
        if flags:
            nursery.start_soon(run_doctests, flags)
        else:
            on_built()
        tested = await nextest.run(call, selection, built.without(set(custom)), plan)
    # Never beside nextest: a namesake in another package runs too, and could fail against itself.
    if custom and (plan.partition or ":1/").partition(":")[2].startswith("1/"):
        tested += await _run_whole(call, selection, custom)
    elif custom:
        tested.elsewhere |= {f"{id_} {WHOLE_BINARY}" for id_ in custom}
    return tested, documented


async def _run_whole(call: Call, selection: Selection, custom: dict[str, Target]) -> TestRun:
    chosen = {"--lib" if target.is_library else f"--{target.kind[0]}={target.name}" for target in custom.values()}
    ran = await cargo_test(call, selection, ["--no-fail-fast", *selection.flags(), *sorted(chosen)])
    result = TestRun(errors=ran.errors, trouble=ran.trouble, broken=ran.broken)
    for id_ in custom:
        name = f"{id_} {WHOLE_BINARY}"
        if id_ in ran.binaries:
            result.outcomes[name] = ran.binaries[id_]
            result.outputs[name] = "\n".join(ran.failure(each) for each in ran.outputs if each.startswith(f"{id_} "))
        else:
            result.trouble = result.trouble or f"cargo test did not run {id_}"
    return result


def _own_harnesses(selection: Selection, known: Collection[str]) -> dict[str, Target]:
    """The `harness = false` targets, by binary id.

    One that ignores `--list` stops nextest, and one that lists nothing would never run. Only running it tells, so
    each counts as one test, unless the baseline names a test in it: then nextest must have listed it before.
    """
    listable = {name.partition(" ")[0] for name in known if not name.endswith(WHOLE_BINARY)}
    found = {each.binary_id(target): target for each in selection.packages for target in _without_harness(each)}
    return {id_: target for id_, target in found.items() if id_ not in listable}


def _without_harness(package: Package) -> list[Target]:
    return [
        target
        for target in package.targets
        if not has_harness(package.folder, "lib" if target.is_library else target.kind[0], target.name)
    ]
