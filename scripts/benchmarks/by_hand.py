"""The floor's checks as cargo commands, typed one after another."""

import os
import re
import subprocess

from benchmarks.copies import Copy
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.settings import load_settings
from rust_ai_native.adapters.gates.testing.known import load_known
from rust_ai_native.adapters.project.paths import TESTS_BASELINE

_WARNING = re.compile(rb"^warning: (?!`.* generated \d+ warning)", re.MULTILINE)
_FAILED_TEST = re.compile(rb"^test .* FAILED$", re.MULTILINE)


class ByHand:
    """Runs, on a copy of its own, what the settings of the `adopted` copy ask for: each configuration and target.

    Adoption accepts the lints that a project has. A denied one would stop clippy at the first crate that has it, so
    here all are warnings, and clippy is red if it has more than when the copy was made ready. It also accepts the tests
    that fail, so here that many may.
    """

    def __init__(self, bench, project, adopted):
        self.copy = Copy(bench, project, "cargo", built=adopted.root)
        self.root = self.copy.root
        settings = load_settings(adopted.root).at_depth(ci=False)
        packages = [each for each in self.copy.workspace.members if each.name not in settings.build.exclude]
        self.selection = Selection(self.copy.workspace, settings.build, packages)
        self.commands = [["cargo", "fmt", "--all", "--check"], *_tests(self.selection), _clippy(self.selection)]
        for configuration in settings.configurations:
            self.commands += _commands_of(configuration, self.selection.under(configuration))
        self.commands += map(_command, settings.commands)
        self._accepted = self._count_warnings()
        baseline = adopted.root / TESTS_BASELINE
        self._known_failures = len(load_known(baseline)) if baseline.exists() else 0

    def keep_up_with(self, floor):
        """Where dev-dependencies change the features, a floor also checks the libraries without them."""
        if any(step["name"] == "build" and step["status"] == "green" for step in floor.data["steps"]):
            self.commands.append(["cargo", "check", *self.selection.flags()])
            self.shell(*self.commands[-1])

    def run(self, root=None):
        """Whether all pass, here or in another checkout. Like `&&`, it stops at the first that fails."""
        for argv in self.commands:
            done = self.shell(*argv, root=root)
            is_known = 0 < len(_FAILED_TEST.findall(done.stdout)) <= self._known_failures
            has_new_lints = argv[1] == "clippy" and _warnings(done) > self._accepted[str(argv)]
            if has_new_lints or (done.returncode and not is_known):
                return False
        return True

    def shell(self, *argv, root=None):
        environment = {**os.environ, "CARGO_TERM_COLOR": "never"}
        return subprocess.run(
            argv, cwd=root or self.root, env=environment, stdin=subprocess.DEVNULL, capture_output=True
        )

    def _count_warnings(self):
        """This also builds everything, so that the first timing is of a warm copy."""
        counts = {}
        for argv in self.commands:
            if argv[1] == "clippy":
                counts[str(argv)] = _warnings(self.shell(*argv))
            elif argv[1] in ("check", "build"):
                self.shell(*argv)
            elif argv[1] == "test" and "--doc" not in argv:
                self.shell(*argv, "--no-run")
        return counts


def _command(command):
    variables = command.env | ({"RUSTUP_TOOLCHAIN": command.toolchain} if command.toolchain else {})
    return ["env", "-C", command.folder, *map("=".join, variables.items()), *command.run]


def _commands_of(configuration, selection):
    if configuration.run == "test":
        return _tests(selection)
    if configuration.run == "clippy":
        return [_clippy(selection)]
    return [["cargo", configuration.run, *selection.flags(), *selection.target_flags()]]


def _tests(selection):
    test = ["cargo", "test", *selection.flags(), "--no-fail-fast"]
    if not (targets := selection.test_target_flags()):
        return [test]
    has_doctests = any(each.library and each.library.doctest for each in selection.packages)
    return [[*test, *targets], [*test, "--doc"]] if has_doctests else [[*test, *targets]]


def _clippy(selection):
    lints = " ".join(selection.build.clippy_args).replace("-D warnings", "").split()
    return ["cargo", "clippy", *selection.flags(), *selection.target_flags(), "--", *lints, "--cap-lints=warn"]


def _warnings(done):
    return len(_WARNING.findall(done.stderr))
