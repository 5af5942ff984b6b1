"""The files and folders that cargo's configuration makes part of a build."""

from pathlib import Path

from rust_ai_native.adapters.project import configuration
from rust_ai_native.adapters.project.cargo_config import CargoConfig, with_includes


def config_files(folder: Path) -> list[str]:
    """Each file that configures a cargo which starts in `folder`, or would if it existed."""
    return with_includes(configuration.at_and_above(folder, configuration.CARGO))


def override_paths(folder: Path) -> set[str]:
    """The absolute folders that the configuration's `[patch]` tables and `paths` put in place of dependencies."""
    config = CargoConfig(folder)
    return {each.path for each in (*config.under("paths"), *config.patches())}


def lock_file(root: Path) -> Path:
    """Where a workspace's lock file is. A cargo that is too old for `resolver.lockfile-path` makes none there."""
    chosen = CargoConfig(root).get("resolver", "lockfile-path")
    return Path(chosen.path) if chosen and Path(chosen.path).exists() else root / configuration.LOCK_FILE


def may_deny_warnings(folder: Path) -> bool:
    """Whether `build.warnings` is `deny`. Only cargo knows if it is new enough to heed that."""
    setting = CargoConfig(folder).get("build", "warnings")
    return setting is not None and setting.value == "deny"
