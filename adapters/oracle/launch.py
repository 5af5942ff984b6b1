"""How to start rust-analyzer on a root, so that it sees what cargo sees and leaves the user's files alone."""

import hashlib
import os
import shlex
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from rust_ai_native.adapters.cargo.config_files import config_files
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
from rust_ai_native.supervisor.files import write_atomic
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.meanwhile import meanwhile

PROGRAM_VARIABLE = "RUST_AI_NATIVE_ANALYZER"
_MACRO_SERVER = """\
#!/bin/sh
case "$*" in
"" | *json*) SERVER "$@" | LC_ALL=C grep --line-buffered -aoE '[{]"[A-Z][a-z]+[A-Z][A-Za-z]+":.*[}]$' ;;
*) exec SERVER "$@" ;;
esac
"""


async def plan_launch(call: Call) -> Launch:
    root, build = call.root, load_build(call.root)
    async with (
        meanwhile(call, partial(_program, call)) as found_program,
        meanwhile(call, partial(_says, call, "rustc --print sysroot")) as found_sysroot,
    ):
        workspace = await loadable_workspace(call)
        program, sysroot = await found_program(), Path(await found_sysroot() or "/")
    library = Path(os.environ.get("RUST_SRC_PATH") or sysroot / toolchain.STD_SOURCE).absolute()
    home = Path(workspace.workspace_root)
    cache = project_cache(root, "analyzer")
    target = str(cache / "target")
    forget_killed_probe(Path(target))
    # Its own log would quote the drafts.
    env = {"CARGO_TARGET_DIR": target, "CARGO_BUILD_BUILD_DIR": target, "RA_LOG": None, "RA_LOG_FILE": None}
    read_once = set(map(Path, [*config_files(root), *configuration.at_and_above(root, configuration.TOOLCHAIN)]))
    read_once |= {library / "core/src/lib.rs", *await call.in_thread(watched.build_inputs, workspace)}
    sources = await call.in_thread(watched.find_sources, call, workspace)
    options = _options(home, build, target, _without_manifest(library, cache), sources)
    options["procMacro"]["server"] = _quiet_macro_server(sysroot, cache)
    return Launch(
        command=Command([program], root, toolchain.command(root, env=env).env),
        options=options,
        scratch=cache / "tmp",
        trees=sources.trees,
        strays=sources.strays,
        unfollowed=sources.unfollowed,
        inputs=frozenset({home / "Cargo.toml", home / "Cargo.lock", root / SETTINGS, *read_once}),
        digest=await call.in_thread(_digest, read_once),
        macros=watched.macro_code(workspace),
        unbuilt=watched.unbuilt(workspace, build.exclude),
    )


def _options(home: Path, build: Build, target: str, library: Path, sources: watched.Sources) -> dict[str, Any]:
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
            "extraArgs": [f"--exclude={name}" for name in build.exclude] + (["--locked"] if build.locked else []),
        },
        # By itself it loads only each package's own folder, and follows no `mod` out of that.
        "vfs": {"extraIncludes": sorted(map(str, sources.shared_folders))},
        # The user's own rust-analyzer.toml would fill in whatever is left out here.
        "diagnostics": {"enable": True, "disabled": [], "experimental": {"enable": True}},
        "references": {"excludeImports": False, "excludeTests": False},
        "procMacro": {"enable": True, "attributes": {"enable": True}, "ignored": {}},
        "cfg": {"setTest": True},
        "completion": {"autoIter": {"enable": False}},
        # The search is fuzzy and cut in the order of the alphabet, so any limit could drop the exact name.
        "workspace": {"symbol": {"search": {"limit": 10**6, "excludeImports": True}}},
    }


async def loadable_workspace(call: Call) -> Workspace:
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


def _quiet_macro_server(sysroot: Path, cache: Path) -> str | None:
    """The server of procedural macros shares its stdout with them, so what a macro prints can pass for an answer.

    This script keeps only the answers. It stands aside if it is asked for anything but the JSON protocol.
    """
    server = sysroot / "libexec/rust-analyzer-proc-macro-srv"
    if not server.is_file():
        return None
    script = cache / f"macro-server-{hashlib.sha256(os.fsencode(server)).hexdigest()[:12]}"
    if not os.access(script, os.X_OK):
        write_atomic(script, os.fsencode(_MACRO_SERVER.replace("SERVER", shlex.quote(str(server)))), durable=False)
        script.chmod(0o700)
    return str(script)


def _digest(places: Iterable[Path]) -> str:
    """Of the contents, so that a build script that rewrites a file which it names causes no restart at every call."""
    digest = hashlib.sha256()
    for place in sorted(map(str, places)):
        for file in files_at(place):
            if file == place or file.endswith(".rs"):
                digest.update(os.fsencode(file) + digest_of(file))
    return digest.hexdigest()
