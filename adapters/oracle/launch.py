"""How to start rust-analyzer on a root, so that it sees what cargo sees and leaves the user's files alone."""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from rust_ai_native.adapters.cargo.freshness import forget_killed_probe
from rust_ai_native.adapters.cargo.metadata import Workspace, load_workspace
from rust_ai_native.adapters.cargo.settings import Build, load_build
from rust_ai_native.adapters.oracle import watched
from rust_ai_native.adapters.oracle.errors import AnalyzerMissing, WorkspaceUnloadable
from rust_ai_native.adapters.project import configuration, toolchain
from rust_ai_native.adapters.project.changes import digest_of
from rust_ai_native.adapters.project.paths import SETTINGS
from rust_ai_native.adapters.project.walk import files_at
from rust_ai_native.lsp.analyzer import Launch
from rust_ai_native.supervisor.cache import project_cache
from rust_ai_native.supervisor.children.command import Command
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.meanwhile import meanwhile

PROGRAM_VARIABLE = "RUST_AI_NATIVE_ANALYZER"


async def plan_launch(call: Call) -> Launch:
    root, build = call.root, load_build(call.root)
    async with (
        meanwhile(call, partial(_program, call)) as found_program,
        meanwhile(call, partial(_library, call)) as found_library,
    ):
        workspace, program, library = await _workspace(call), await found_program(), await found_library()
    home = Path(workspace.workspace_root)
    cache = project_cache(root, "analyzer")
    target = str(cache / "target")
    forget_killed_probe(Path(target))
    # Its own log would quote the drafts.
    env = {"CARGO_TARGET_DIR": target, "CARGO_BUILD_BUILD_DIR": target, "RA_LOG": None, "RA_LOG_FILE": None}
    read_once = set(map(Path, configuration.at_and_above(root, configuration.CARGO + configuration.TOOLCHAIN)))
    read_once |= {library / "core/src/lib.rs", *await call.in_thread(watched.build_inputs, workspace)}
    return Launch(
        command=Command([program], root, toolchain.command(root, env=env).env),
        options=_options(home, build, target, _without_manifest(library, cache)),
        scratch=cache / "tmp",
        trees=watched.trees(workspace),
        inputs=frozenset({home / "Cargo.toml", home / "Cargo.lock", root / SETTINGS, *read_once}),
        digest=await call.in_thread(_digest, read_once),
        macros=watched.macro_code(workspace),
        unbuilt=watched.unbuilt(workspace, build.exclude),
    )


def _options(home: Path, build: Build, target: str, library: Path) -> dict[str, Any]:
    return {
        # Only beside the workspace's own manifest does it find Cargo.lock, of which it works on a copy.
        "linkedProjects": [str(home / "Cargo.toml")],
        "checkOnSave": False,
        "cachePriming": {"enable": False},
        "cargo": {
            "targetDir": target,
            "sysrootSrc": str(library),
            "cfgs": ["debug_assertions"],  # By default it also sets `miri`.
            "features": "all" if build.all_features else list(build.features),
            "noDefaultFeatures": build.no_default_features,
            "target": build.target,
            # These reach only the `cargo check` that builds macros and runs build scripts.
            "extraArgs": [f"--exclude={name}" for name in build.exclude] + ["--locked"] * build.locked,
        },
        "diagnostics": {"experimental": {"enable": True}},
        "completion": {"autoIter": {"enable": False}},
        # The search is fuzzy and cut in the order of the alphabet, so any limit could drop the exact name.
        "workspace": {"symbol": {"search": {"limit": 10**6, "excludeImports": True}}},
    }


async def _workspace(call: Call) -> Workspace:
    try:
        return await load_workspace(call)
    except Refusal as refusal:
        raise WorkspaceUnloadable(str(refusal)) from None


async def _program(call: Call) -> str:
    """rustup's proxy is on `PATH` even without the component, so finding the name there proves nothing."""
    if not (chosen := os.environ.get(PROGRAM_VARIABLE)) and (found := await _says(call, "rustup which rust-analyzer")):
        return found
    program = chosen or "rust-analyzer"
    finished = await call.run(toolchain.command(call.root, program, "--version", quiet=True, timeout=30))
    if not finished.ok:
        detail = f"`{program} --version` {finished.ending}. {finished.output.text()}".strip()
        raise AnalyzerMissing(detail, chosen and f"correct or unset {PROGRAM_VARIABLE}")
    return program


async def _library(call: Call) -> Path:
    """Where the standard library's source is, or would be."""
    if chosen := os.environ.get("RUST_SRC_PATH"):
        return Path(chosen).absolute()
    return Path(await _says(call, "rustc --print sysroot") or "/", toolchain.STD_SOURCE)


async def _says(call: Call, words: str) -> str | None:
    finished = await call.run(toolchain.command(call.root, *words.split(), stdout="keep", quiet=True))
    return os.fsdecode(finished.stdout).strip() if finished.ok else None


def _without_manifest(library: Path, cache: Path) -> Path:
    """Links to the standard library's crates.

    Given their Cargo.toml, the analyzer fetches std's own dependencies, and offline it then knows no `String`. Without
    it, it wires the crates by itself. Naming a folder also keeps it from installing a missing rust-src.
    """
    links = cache / f"std-{hashlib.sha256(os.fsencode(library)).hexdigest()[:12]}"
    links.mkdir(exist_ok=True)
    for crate in filter(Path.is_dir, library.glob("*")):
        with suppress(FileExistsError):
            (links / crate.name).symlink_to(crate)
    return links


def _digest(places: Iterable[Path]) -> str:
    """Of the contents, so that a build script that rewrites a file which it names causes no restart at every call."""
    digest = hashlib.sha256()
    for place in sorted(map(str, places)):
        for file in files_at(place):
            if file == place or file.endswith(".rs"):
                digest.update(os.fsencode(file) + digest_of(file))
    return digest.hexdigest()
