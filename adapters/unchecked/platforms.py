"""The `cfg` options that do not come from features: the platform's, and those that the user's flags may add."""

import hashlib
import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from rust_ai_native.adapters.project import configuration, toolchain
from rust_ai_native.adapters.project.changes import bare_stamp
from rust_ai_native.adapters.source.tokens.cfg import Option, Truth, evaluate, options_in
from rust_ai_native.supervisor.cache import project_cache
from rust_ai_native.supervisor.files import write_atomic
from rust_ai_native.supervisor.text import decoded
from rust_ai_native.supervisor.tools.call import Call

_SET_BY_THE_PROFILE = ("debug_assertions", "panic", "overflow_checks")


class Platform:
    """One target triple, or the host, for the length of a call. rustc is asked only when an option needs it."""

    def __init__(self, call: Call, triple: str | None) -> None:
        self._call = call
        self._triple = triple

    def is_set(self, option: Option) -> Truth:
        name, _ = option
        if self._printed is None or self._flags_may_set(name):
            return None
        return option in self._printed

    def defines(self, name: str) -> bool:
        """Whether an option is the platform's own, which no build script sets."""
        return name.startswith("target_") or name in ("unix", "windows", *_SET_BY_THE_PROFILE)

    def matches(self, table: str) -> bool:
        """Whether `[target.TABLE.dependencies]` may apply."""
        if table.startswith("cfg("):
            return evaluate(table[4:-1], self.is_set) is not False
        return self._triple in (None, table)

    def _flags_may_set(self, name: str) -> bool:
        flags = self._flags
        if name == "target_feature":
            return "target-feature" in flags or "target-cpu" in flags
        if name in _SET_BY_THE_PROFILE:
            return name.replace("_", "-") in flags
        return not self.defines(name) and "--cfg" in flags and name in flags

    @cached_property
    def _flags(self) -> str:
        """All the text in which flags for rustc can be given."""
        texts = [value for name, value in os.environ.items() if name.endswith("RUSTFLAGS")]
        for path in configuration.at_and_above(self._call.root, configuration.CARGO):
            with suppress(OSError):
                texts.append(decoded(Path(path).read_bytes()))
        return "\n".join(texts)

    @cached_property
    def _printed(self) -> set[Option] | None:
        """Kept on disk for as long as the compiler stays, since starting it costs more than all else here."""
        triple = self._triple or os.environ.get("CARGO_BUILD_TARGET")
        rustc = toolchain.find("rustc") or "rustc"
        identity = repr((triple, rustc, bare_stamp(rustc), os.environ.get("RUSTUP_TOOLCHAIN")))
        name = f"cfg-{hashlib.sha256(identity.encode()).hexdigest()[:16]}"
        with suppress(OSError):
            return _options((project_cache(self._call.root, "facts") / name).read_bytes())
        argv = ["rustc", "--print=cfg", *([f"--target={triple}"] if triple else [])]
        finished = self._call.run_blocking(toolchain.command(self._call.root, *argv, stdout="keep", quiet=True))
        if not finished.ok:
            return None
        with suppress(OSError):
            write_atomic(project_cache(self._call.root, "facts") / name, finished.stdout, durable=False)
        return _options(finished.stdout)


def _options(printed: bytes) -> set[Option] | None:
    return {option for line in decoded(printed).splitlines() for option in options_in(line)} or None
