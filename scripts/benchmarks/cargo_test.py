"""`cargo_test` after a one-line edit, beside `cargo test`: every test, and one test by its name."""

from benchmarks.by_hand import ByHand
from benchmarks.copies import adopted


def run(bench):
    for project in bench.projects:
        _compare(bench, project)


def _compare(bench, project):
    ours = adopted(bench, project)
    by_hand = ByHand(bench, project, ours)
    files = {"ours": ours.main_file, "theirs": by_hand.copy.main_file}
    cargo_test = ["cargo", "test", *by_hand.selection.flags()]
    with bench.ours(ours.root, "--tools", "core,dev") as host:

        def compare(label, arguments, flags):
            host.call("cargo_test", **arguments)
            bench.compare(
                f"{project.name}: `cargo_test`, {label}",
                lambda: not host.call("cargo_test", **arguments).is_error,
                lambda: by_hand.shell(*cargo_test, *flags).returncode == 0,
                against="`cargo test`",
                before=lambda side: bench.edit(files[side]),
                warm_up=False,
            )

        if named := _an_integration_test(by_hand, cargo_test):
            target, name = named
            test_id = f"{ours.main_package.binary_id(target)} {name}"
            in_target = {"test": target.name, "filter": name}
            compare("one test of a named target (target 0.87x)", in_target, ["--test", target.name, name])
            compare("one test by its id, which builds every target", {"filter": test_id}, [name])
        by_hand.shell(*cargo_test, "--no-run")
        compare("unfiltered (target 2.5x with 100 doctests)", {}, ["--no-fail-fast"])


def _an_integration_test(by_hand, cargo_test):
    """The first of the edited package's test targets that lists a test, and that test's name."""

    def listed(target, *flags):
        printed = by_hand.shell(*cargo_test, "--test", target.name, "--", "--list", *flags).stdout.decode()
        return {line.removesuffix(": test") for line in printed.splitlines() if line.endswith(": test")}

    for target in by_hand.copy.main_package.targets:
        if target.kind == ["test"] and (names := listed(target) - listed(target, "--ignored")):
            return target, min(names)
    return None
