"""The `cfg` options that do not come from features: the platform's, and those that the user's flags may add."""

from functools import cached_property

from rust_ai_native.adapters.project import toolchain
from rust_ai_native.adapters.project.cargo_config import CargoConfig
from rust_ai_native.adapters.source.tokens.cfg import Option, Truth, options_in
from rust_ai_native.supervisor.stored import Stored
from rust_ai_native.supervisor.text import decoded
from rust_ai_native.supervisor.tools.call import Call

HOST = "host-tuple"
"""Cargo's name for the platform that it runs on."""
_SET_BY_THE_PROFILE = ("debug_assertions", "panic", "overflow_checks")


class Platform:
    """One target triple, or the one that cargo is configured for. rustc is asked only when an option needs it."""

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

    def _flags_may_set(self, name: str) -> bool:
        flags = self._flags
        if name == "target_feature":
            return "target-feature" in flags or "target-cpu" in flags
        if name in _SET_BY_THE_PROFILE:
            return name.replace("_", "-") in flags
        return not self.defines(name) and "--cfg" in flags and name in flags

    def _triples(self) -> list[str]:
        """None stands for the host. rustc refuses several, and then nothing is known."""
        if self._triple:
            return [] if self._triple == HOST else [self._triple]
        if (setting := self._config.get("build", "target")) is None:
            return []
        return [
            each for each in (setting.value if isinstance(setting.value, list) else [setting.value]) if each != HOST
        ]

    @cached_property
    def _flags(self) -> str:
        return self._config.possible_rustflags()

    @cached_property
    def _config(self) -> CargoConfig:
        return CargoConfig(self._call.root)

    @cached_property
    def _printed(self) -> set[Option] | None:
        """Kept on disk for as long as the compiler stays, since starting it costs more than all else here."""
        argv = [self._config.program("rustc") or "rustc", "--print=cfg"]
        argv += [f"--target={triple}" for triple in self._triples()]
        version = repr(self._config.compiler_identity())
        stored = Stored(self._call.root, "facts", repr(argv), bytes, version=version)
        if (printed := stored.load()) is None:
            finished = self._call.run_blocking(toolchain.command(self._call.root, *argv, stdout="keep", quiet=True))
            if not finished.ok:
                return None
            printed = finished.stdout
            stored.save(printed)
        return _options(printed)


def _options(printed: bytes) -> set[Option] | None:
    return {option for line in decoded(printed).splitlines() for option in options_in(line)} or None
