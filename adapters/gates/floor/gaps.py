"""What the floor's builds, taken together, left out."""

from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.settings import load_settings
from rust_ai_native.adapters.gates.floor.steps import Activity, PlannedStep
from rust_ai_native.adapters.gates.results import StepOutcome
from rust_ai_native.adapters.gates.testing.building import as_tested
from rust_ai_native.adapters.unchecked.compilations import Compilations
from rust_ai_native.adapters.unchecked.gaps import find_gaps, unless_commands
from rust_ai_native.supervisor.quantities import some_of
from rust_ai_native.supervisor.tools.call import Call

_NAMES_SHOWN = 3


class GapsOutcome(StepOutcome, frozen=True):
    verdict_suffix: str = ""


async def survey_gaps(call: Call, gates: list[PlannedStep], base: str | None) -> GapsOutcome:
    running = [step for step in gates if step.skip_reason is None]
    tested: dict[str | None, Selection] = {}
    built: dict[str | None, Selection] = {}
    for step in running:
        if step.selection is None or step.name == "build":
            continue
        name = step.selection.configuration
        if step.activity is Activity.COMPILES:
            built[name] = step.selection
        else:
            tested[name] = as_tested(step.selection)
            built.setdefault(name, tested[name])
    if not built:
        return GapsOutcome("green", "nothing is compiled")
    messages = [step.outcome.messages for step in running if step.outcome and step.outcome.messages]
    gaps = await find_gaps(call, list(built.values()), messages=messages, base=base)
    untested = [selection for name, selection in built.items() if name not in tested]
    # The line on the CI's jobs names those that only `--ci` runs.
    main, settings = next(iter(built.values())), load_settings(call.root)
    later = [each for each in settings.configurations if each.run == "test" and each.when == "ci"]
    tested |= {each.name: as_tested(main.under(each)) for each in later}
    lines = await call.in_thread(_only_compiled, call, list(tested.values()), untested) if tested and untested else []
    return GapsOutcome("green", "surveyed", not_checked=[*gaps.lines, *lines], verdict_suffix=gaps.verdict_suffix)


def _only_compiled(call: Call, tested: list[Selection], untested: list[Selection]) -> list[str]:
    """The test targets and features that some configuration compiles, and none tests."""
    runs = [Compilations(call, selection) for selection in tested]
    targets: dict[str, None] = {}
    features: dict[str, None] = {}
    for build in (Compilations(call, selection) for selection in untested):
        for package in build.selection.packages:
            for target in package.targets:
                if target.test and build.builds(package, target) and not any(r.builds(package, target) for r in runs):
                    targets[f"{target.kind[0]} {target.name}"] = None
            under_test = {"default"}.union(*(run.features.get(package.name, ()) for run in runs))
            names = sorted(build.features.get(package.name, set()) - under_test)
            features |= dict.fromkeys(build.selection.spell(package, name) for name in names)
    parts = [some_of(list(targets), _NAMES_SHOWN)] if targets else []
    parts += [f"features {some_of(list(features), _NAMES_SHOWN)}"] if features else []
    remedy = unless_commands(load_settings(call.root), ("test", "nextest")) or 'set run = "test"'
    return [f"compiled but not tested: {'; '.join(parts)} ({remedy})"] if parts else []
