"""Removing what a step built, if the step is not kept. The worst that this can cost is a rebuild."""

from collections.abc import Iterable
from pathlib import Path

from rust_ai_native.adapters.cargo.lock_holder import attempt_cargos_lock
from rust_ai_native.adapters.cargo.units import HASH, all_profiles, names_in
from rust_ai_native.supervisor.files import remove

_PARTS = (".fingerprint", "build", "deps", "examples", "incremental")
"""The fingerprints go first, so that no interruption leaves a unit looking fresh."""


class Leftovers:
    """The units that appear in these target folders from now on. Both methods block."""

    def __init__(self, targets: Iterable[Path]) -> None:
        self._targets = set(targets)
        self._before = {path for profile in self._profiles() for path in _units_in(profile)}

    def remove(self) -> None:
        for profile in self._profiles():
            with attempt_cargos_lock(profile) as is_free:
                for path in _units_in(profile) if is_free else ():
                    if path not in self._before:
                        remove(path)

    def _profiles(self) -> list[str]:
        return [profile for target in self._targets for profile in all_profiles(target)]


def _units_in(profile: str) -> list[str]:
    """In cargo's newer layout, `build` has a folder for each package, with the units in that."""
    packages = [f"build/{name}" for name in names_in(f"{profile}/build") if not HASH.search(name)]
    paths = (f"{part}/{name}" for part in (*_PARTS, *packages) for name in names_in(f"{profile}/{part}"))
    return [f"{profile}/{path}" for path in paths if HASH.search(path) or path.startswith("incremental/")]
