"""From `cargo_test`'s arguments to the packages, targets and tests that they choose."""

import fnmatch
import re

from msgspec import Struct
from msgspec.structs import replace

from rust_ai_native.adapters.cargo.doctests.invocation import documented_packages
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.settings import load_settings
from rust_ai_native.adapters.cargo.testing.libtest import TestFilter
from rust_ai_native.adapters.cargo.testing.outcomes import WHOLE_BINARY
from rust_ai_native.adapters.dev.testing.arguments import TestArgs
from rust_ai_native.adapters.gates.testing.building import BuiltTests
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call

_PRINTED_ID = re.compile(r"(?:FAILED |NEWLY FAILING )?(?P<binary>\S+) (?P<name>.+?)(?: \[(?P<configuration>\S+)\])?")
_DOCTEST_NAME = re.compile(r".+ - .*\(line \d+\)")


class TestChoice(Struct, frozen=True):
    selection: Selection
    targets: list[str]
    """Cargo's flags. Empty for its default targets."""
    doctests: bool
    filter: TestFilter
    binary: str | None = None
    """The id of the one binary to run. The others are built even so, since its tests may start them."""

    @property
    def words(self) -> str:
        return " ".join(self.filter.names)

    def part_of(self, built: BuiltTests) -> BuiltTests:
        if self.binary is None:
            return built
        binaries = [] if self.doctests else [each for each in built.binaries if each.id == self.binary]
        doctests = [each for each in built.doctests if each.binary_id == self.binary]
        return replace(built, binaries=binaries, doctests=doctests)


def choose(call: Call, selection: Selection, args: TestArgs) -> TestChoice:
    words = (args.filter or "").strip()
    chosen = TestFilter(
        names=[words] if words else [],
        exact=args.exact,
        ignored="only" if args.ignored else "skip",
        show_output=args.show_output,
    )
    if args.package:
        selection = selection.only([selection.workspace.member(args.package)])
    if (printed := _PRINTED_ID.fullmatch(words)) and (choice := _by_id(call, selection, printed, chosen)):
        return choice
    targets = [_integration_test(selection, args.test)] if args.test else []
    if args.lib:
        if not any(package.library for package in selection.packages):
            raise Refusal("`lib` chooses nothing: no selected package has a library")
        targets.append("--lib")
    if args.doc and not documented_packages(selection):
        raise Refusal("`doc` chooses nothing: no selected package has a library with doctests turned on")
    if not targets and (args.doc or _DOCTEST_NAME.fullmatch(words)):
        return TestChoice(selection, ["--doc"], True, chosen)
    return TestChoice(selection, targets, args.doc or not targets, chosen)


def _by_id(call: Call, selection: Selection, printed: re.Match[str], chosen: TestFilter) -> TestChoice | None:
    """A test as the floor prints it: its binary's id, its name, and perhaps a configuration."""
    for configuration in load_settings(call.root).configurations:
        if configuration.name == printed["configuration"]:
            selection = selection.under(configuration)
    name = printed["name"]
    chosen = chosen.exactly([name]) if name != WHOLE_BINARY else replace(chosen, names=[], exact=False)
    for package in selection.packages:
        # An integration test may be called `doc` too.
        for target in [] if _DOCTEST_NAME.fullmatch(name) else package.targets:
            if target.kind != ["custom-build"] and package.binary_id(target) == printed["binary"]:
                return TestChoice(selection, [], False, chosen, printed["binary"])
        if package.library and printed["binary"] == f"{package.name}::doc":
            return TestChoice(selection, [], True, chosen, printed["binary"])
    return None


def _integration_test(selection: Selection, wanted: str) -> str:
    """Cargo's flag for a target's name, a pattern of names, or the path of its file."""
    tests = [target for package in selection.packages for target in package.targets if target.kind == ["test"]]
    if by_path := next((target for target in tests if target.src_path.endswith(f"/{wanted}")), None):
        wanted = by_path.name
    names = sorted({target.name for target in tests})
    if not fnmatch.filter(names, wanted):
        raise Refusal(f"there is no integration test `{wanted}`; there are: {', '.join(names) or 'none'}")
    return f"--test={wanted}"
