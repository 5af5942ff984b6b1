"""The ways in which cargo compiles each target under one selection, and which `cfg` predicates hold in them."""

from collections.abc import Iterable

from rust_ai_native.adapters.cargo.features import MemberFeatures, features_or_none
from rust_ai_native.adapters.cargo.messages import ScriptRun
from rust_ai_native.adapters.cargo.metadata import Package, Target
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.source.tokens.cfg import Option, Truth, all_of, evaluate, options_in
from rust_ai_native.adapters.unchecked.platforms import HOST, Platform
from rust_ai_native.supervisor.tools.call import Call

_SET_BY_OUR_STEPS = ("doctest", "clippy", "proc_macro")
"""Options that one of a gate's compilations may have and another not."""


class Compilations:
    def __init__(
        self,
        call: Call,
        selection: Selection,
        scripts: Iterable[ScriptRun] = (),
        features: MemberFeatures | None = None,
    ) -> None:
        """It blocks, unless `features` are given."""
        self.selection = selection
        self.platform = Platform(call, selection.build.target)
        self._host = Platform(call, HOST)
        self.features = features_or_none(call, selection) if features is None else features
        self._selected = {package.name for package in selection.built_packages}
        self._with_script = {
            package.name
            for package in selection.workspace.members
            if any(target.kind == ["custom-build"] for target in package.targets)
        }
        self._from_scripts: dict[str, set[Option]] = {}
        for script in scripts:
            options = self._from_scripts.setdefault(script.package_id, set())
            options.update(option for text in script.cfgs for option in options_in(text))
        self._answers: dict[tuple[str, str, str, tuple[str, ...]], bool] = {}

    def builds(self, package: Package, target: Target) -> bool:
        if package.name not in self.features or self.missing_features(package, target):
            return False
        return target.is_library or target.kind == ["custom-build"] or self.selects(package, target)

    def selects(self, package: Package, target: Target) -> bool:
        """`--tests` also builds every binary, and tests each target that has `test = true`."""
        build = self.selection.build
        kind = "lib" if target.is_library else target.kind[0]
        as_a_test = "tests" in build.targets and (target.test or kind == "bin")
        return package.name in self._selected and (as_a_test or build.covers(kind, target.name))

    def missing_features(self, package: Package, target: Target) -> list[str]:
        """Its `required-features` that are off. Those of a dependency from outside are taken to be on."""
        missing = []
        for feature in target.required_features:
            owner, _, name = feature.rpartition("/")
            enabled = self.features.get(owner or package.name)
            if enabled is not None and name not in enabled:
                missing.append(feature)
        return missing

    def compiles(self, package: Package, target: Target, conditions: tuple[str, ...]) -> bool:
        """Whether code of `target` under all these predicates may be compiled."""
        key = (package.name, target.kind[0], target.name, conditions)
        if key not in self._answers:
            modes = self._test_modes(package, target) if self.builds(package, target) else ()
            self._answers[key] = any(self._may_hold(package, target, conditions, as_test) for as_test in modes)
        return self._answers[key]

    def _test_modes(self, package: Package, target: Target) -> tuple[bool, ...]:
        """The values of `cfg(test)` with which it is compiled."""
        if target.kind in (["test"], ["bench"]):
            return (True,)
        targets = self.selection.build.targets
        tested = (target.test and "tests" in targets) or ("benches" in targets and target.kind != ["example"])
        return (False, True) if tested and package.name in self._selected else (False,)

    def _may_hold(self, package: Package, target: Target, conditions: tuple[str, ...], as_test: bool) -> bool:
        platform = self._host if target.kind in (["custom-build"], ["proc-macro"]) else self.platform

        def is_set(option: Option) -> Truth:
            name, value = option
            if name == "feature":
                return value in self.features[package.name]
            if name == "test":
                return as_test
            if name in _SET_BY_OUR_STEPS:
                return None
            if not platform.defines(name) and package.name in self._with_script:
                if package.id not in self._from_scripts:
                    return None
                if option in self._from_scripts[package.id]:
                    return True
            return platform.is_set(option)

        return all_of(evaluate(condition, is_set) for condition in conditions) is not False
