"""Going through the steps of one run of a job, and noting its checks and what else it does. No I/O."""

import posixpath
import re
from collections.abc import Collection, Mapping
from typing import Any

from rust_ai_native.adapters.workflows import programs
from rust_ai_native.adapters.workflows.actions import script_for
from rust_ai_native.adapters.workflows.documents import Table, table
from rust_ai_native.adapters.workflows.expressions import Values, expand, holds
from rust_ai_native.adapters.workflows.model import UNKNOWN, Cause, Check, Context, Gap, Job
from rust_ai_native.adapters.workflows.shell import ASSIGNMENT, Line, lines_of

_SHELLS = ("", "bash", "sh", "pwsh")
_CHANGES_THE_SHELL = ("source", ".", "eval", "exec", "pushd", "popd", "unset", "alias", "cd", "export")
_DETAIL_CHARACTERS = 60


class Walk:
    """It adds to `job`. `constants` are the variables that serve only to be filled into the workflow's own text."""

    def __init__(self, job: Job, context: Context, values: Values, constants: Collection[str]) -> None:
        self.can_run = True
        """Whether a check that is met now would mean the same here."""
        self._job = job
        self._context = context
        self._values = values
        self._constants = constants
        self._env: dict[str, str] = {}
        self._default: str | None = None
        self._override: str | None = None
        self._is_certain = True
        """Whether the present step is known to run."""

    def enter(self, scope: Table) -> None:
        """Take the variables of the workflow or the job."""
        self._env |= self._variables(scope)

    def step(self, step: Table, defaults: Mapping[str, Any]) -> None:
        own = self._variables(step)
        env = self._env | own
        values = {**self._values, "env": env}
        runs = holds(step["if"], values) if "if" in step else True
        if runs is False or holds(step.get("continue-on-error", False), values):
            return
        self._is_certain = bool(runs)
        if "uses" in step:
            inputs = {key: expand(value, values) for key, value in table(step, "with").items()}
            folder, source = inputs.get("working-directory", "."), expand(step["uses"], values)
            script = script_for(source, inputs, env)
        else:
            settings = {**defaults, **step}
            folder, source = expand(settings.get("working-directory", "."), values), expand(step.get("run"), values)
            script = source if expand(settings.get("shell"), values).partition(" ")[0] in _SHELLS else None
        if script is None or (lines := lines_of(script)) is None:
            self._skip(source.partition("@")[0] if "uses" in step else source)
        else:
            self._script(lines, env, folder, own.keys())

    def _variables(self, scope: Table) -> dict[str, str]:
        if isinstance(scope.get("env"), str):
            return {"env": UNKNOWN}
        values = {**self._values, "env": self._env}
        return {name: expand(value, values) for name, value in table(scope, "env").items()}

    def _script(self, lines: list[Line], env: dict[str, str], folder: str, own: Collection[str]) -> None:
        was_skipped = False
        for line in lines:
            words = line.words(env)
            assigned: dict[str, str] = {}
            while words and (found := ASSIGNMENT.fullmatch(words[0])):
                assigned[found[1]], words = found[2], words[1:]
            if line.is_chained and was_skipped:
                continue
            was_skipped = False
            if not words:
                env |= {name: value for name, value in assigned.items() if name in env}
            elif line.is_plain and words[0] == "cd" and len(words) == 2:
                folder = posixpath.join(folder, words[1])
            elif line.is_plain and words[0] == "export" and all(map(ASSIGNMENT.match, words[1:])):
                env |= dict(word.split("=", 1) for word in words[1:])
                own = {*own, *(word.partition("=")[0] for word in words[1:])}
            elif words[0] in _CHANGES_THE_SHELL:
                self._skip(" ".join(each for line in lines[lines.index(line) :] for each in line.tokens))
                return
            else:
                was_skipped = not self._command(line, words, env | assigned, folder, {*own, *assigned})
                if words[0] == "exit":
                    return

    def _command(self, line: Line, words: list[str], env: dict[str, str], folder: str, own: Collection[str]) -> bool:
        """Says whether it was understood."""
        argv, toolchain = programs.spelled_out(words, self._context.aliases)
        if words[0] == "echo" and words[2:-1] == [">>"] and "GITHUB_ENV" in line.tokens[-1] and "=" in words[1]:
            name, _, value = words[1].partition("=")
            self._env[name] = value if self._is_certain else UNKNOWN
        elif words[:2] == ["rustup", "default"] and words[2:]:
            self._default = words[-1] if self._is_certain else UNKNOWN
        elif words[:2] == ["rustup", "override"] and words[3:]:
            self._override = words[-1] if self._is_certain else UNKNOWN
        elif _only_prepares(line, argv):
            pass
        elif line.is_plain and programs.is_check(argv):
            self._check(argv, toolchain, env, folder, own)
        else:
            self._skip(" ".join(line.tokens), "expression" if UNKNOWN in "".join(argv[:2]) else "script")
            # The checks that follow are about other versions of the dependencies.
            self.can_run &= programs.verb_of(argv) not in ("update", "generate-lockfile")
            return False
        return True

    def _check(
        self, argv: list[str], named: str | None, given: dict[str, str], folder: str, own: Collection[str]
    ) -> None:
        pinned = self._context.pins_toolchain
        toolchain = named or given.get("RUSTUP_TOOLCHAIN") or self._override or (None if pinned else self._default)
        if argv[0] != "cargo" or (toolchain == "stable" and not pinned):
            toolchain = None
        env = {name: value for name, value in given.items() if name in own or name not in self._constants}
        env = {name: value for name, value in env.items() if programs.belongs_to(argv, name)}
        env = {name: value for name, value in env.items() if value or not name.endswith("FLAGS")}
        denies_warnings = "RUSTFLAGS" in env and not programs.without_denied_warnings(env["RUSTFLAGS"].split())
        if denies_warnings:
            del env["RUSTFLAGS"]
        folder = posixpath.relpath(posixpath.join("/top", folder), posixpath.join("/top", self._context.root))
        is_known = self._is_certain and UNKNOWN not in "".join([*argv, folder, toolchain or "", *env, *env.values()])
        paths = [posixpath.normpath(posixpath.join(folder, word.rpartition("=")[2])) for word in argv[1:]]
        gap = None
        if not is_known:
            gap = _gap("expression", " ".join([argv[0], *([f"+{toolchain}"] if toolchain else []), *argv[1:]]))
        elif any(path.startswith(("../", "/")) or path == ".." for path in (folder, *paths)):
            gap = _gap("setup", "it works outside the project's folder")
        elif unsafe := [name for name, value in env.items() if programs.is_unsafe_to_set(name, value)]:
            gap = _gap("setup", f"it sets {unsafe[0]}")
        self._job.gaps += [gap] if gap else []
        self._job.checks.append(Check(tuple(argv), folder, toolchain, env, denies_warnings, self.can_run and not gap))

    def _skip(self, text: str, cause: Cause = "script") -> None:
        """What it may set for the steps that follow is unknown."""
        self._job.gaps.append(_gap(cause, text))
        if "GITHUB_ENV" in text:
            self._env |= dict.fromkeys(re.findall(r"\b([A-Z_][A-Z0-9_]*)=", text), UNKNOWN)
        if re.search("rustup (default|override)", text):
            self._override = UNKNOWN


def _only_prepares(line: Line, argv: list[str]) -> bool:
    """It may have a fallback after `||`, or write to the job's own report."""
    has_only_fallbacks = Line([each for each in line.tokens if each != "||"]).is_plain
    if has_only_fallbacks or re.search("GITHUB_(OUTPUT|STEP_SUMMARY)", line.tokens[-1]):
        return all(map(programs.only_prepares, " ".join(argv).split(" || ")))
    return False


def _gap(cause: Cause, text: str) -> Gap:
    text = " ".join(text.replace(UNKNOWN, "?").split())
    return Gap(cause, text if len(text) <= _DETAIL_CHARACTERS else f"{text[:_DETAIL_CHARACTERS]}...")
