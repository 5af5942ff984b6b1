"""Whether the floor already does as much as a check. No I/O."""

from collections.abc import Collection, Iterator

from msgspec.structs import replace

from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.settings import Configuration, ProjectSettings, When
from rust_ai_native.adapters.workflows.programs import without_denied_warnings
from rust_ai_native.adapters.workflows.steps import Wanted


def depth_that_covers(
    wanted: Wanted, main: Selection, settings: ProjectSettings, skipped: Collection[str]
) -> When | None:
    """`skipped` are the floor's own steps that never run."""
    depths = set(_depths(wanted, main, settings, skipped))
    if "always" in depths and (main.build.locked or not wanted.needs_fresh_lock):
        return "always"
    return "ci" if depths else None


def _depths(wanted: Wanted, main: Selection, settings: ProjectSettings, skipped: Collection[str]) -> Iterator[When]:
    only_checks_the_lock = sorted(wanted.command.run[1:]) == ["--locked", "--workspace", "update"]
    if (wanted.is_formatting and "fmt" not in skipped) or (only_checks_the_lock and wanted.needs_fresh_lock):
        yield "always"
    yield from (each.when for each in settings.commands if each.does_as_much_as(wanted.command))
    if (configuration := wanted.configuration) is None:
        return
    tests = Configuration("test", "test", main.build.features, main.build.all_features, main.build.no_default_features)
    own = [each for each in (tests, replace(tests, name="clippy", run="clippy")) if each.name not in skipped]
    alike = [each for each in (*own, *settings.configurations) if _builds_all_of(each, configuration, main)]
    # One step may run it, and another see its warnings.
    strict = [each for each in alike if _denies_warnings(each, main) or not configuration.deny_warnings]
    for running in (each for each in alike if _runs_as_much(each, configuration, main)):
        yield from ("ci" if "ci" in (running.when, denying.when) else "always" for denying in strict)


def _builds_all_of(step: Configuration, wanted: Configuration, main: Selection) -> bool:
    """Other packages beside the wanted ones could turn more features on, so they must be the same."""
    have, want = main.under(step), main.under(wanted)
    return (
        have.packages == want.packages
        and _targets(wanted, want) <= _targets(step, have)
        and set(have.build.features) == set(want.build.features)
        and replace(have.build, targets=want.build.targets, features=want.build.features) == want.build
    )


def _targets(step: Configuration, selection: Selection) -> set[str]:
    return set(selection.build.targets) - ({"benches"} if step.run == "test" else set())


def _runs_as_much(step: Configuration, wanted: Configuration, main: Selection) -> bool:
    """`cargo test` does not always link a program, nor build a library without `cfg(test)`."""
    if wanted.run == "build" and step.run == "test":
        targets = [target for package in main.under(wanted).packages for target in package.targets]
        return not any(each.kind == ["bin"] or (each.is_library and not each.doctest) for each in targets)
    return wanted.run in (step.run, "check")


def _denies_warnings(step: Configuration, main: Selection) -> bool:
    flags = list(main.build.clippy_args)
    others = without_denied_warnings(flags)
    allows_some = any(each.startswith(("-A", "--allow", "--cap-lints")) for each in others)
    return step.deny_warnings or (step.run == "clippy" and others != flags and not allows_some)
