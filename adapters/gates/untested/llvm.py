"""Finding the LLVM tools that can read this compiler's profiles. Nothing is installed."""

import os
import re
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.project import toolchain
from rust_ai_native.adapters.project.cargo_config import CargoConfig
from rust_ai_native.supervisor.tools.call import Call

INSTALL_LLVM = "run `rustup component add llvm-tools`"


class Llvm(Struct, frozen=True):
    rustc: str
    profdata: str
    cov: str


async def find_llvm(call: Call) -> Llvm:
    """Each is the one that its variable names, the toolchain's own, or one on `PATH`. Refuses with `Missing`."""
    rustc = CargoConfig(call.root).program("rustc") or "rustc"
    libraries = Path((await _printed(call, rustc, "--print=target-libdir")).strip())
    found = []
    for name, variable in (("llvm-profdata", "LLVM_PROFDATA"), ("llvm-cov", "LLVM_COV")):
        own = libraries.parent / "bin" / name
        is_own = own.is_file() and not os.environ.get(variable)
        found.append(str(own) if is_own else await _matching(call, rustc, name, os.environ.get(variable)))
    return Llvm(rustc, *found)


async def _matching(call: Call, rustc: str, name: str, chosen: str | None) -> str:
    version = _major_version(await _printed(call, rustc, "-vV"))
    for program in filter(None, map(toolchain.find, [chosen] if chosen else [f"{name}-{version}", name])):
        if version and _major_version(await _printed(call, program, "--version")) == version:
            return program
    problem = f"which {chosen} is not" if chosen else "and there is none"
    raise toolchain.Missing(f"coverage needs `{name}` of LLVM {version or '?'}, {problem}; {INSTALL_LLVM}")


def _major_version(printed: str) -> str | None:
    found = re.search(r"LLVM version:? (\d+)", printed)
    return found[1] if found else None


async def _printed(call: Call, *argv: str) -> str:
    return os.fsdecode((await call.run(toolchain.command(call.root, *argv, stdout="keep", quiet=True))).stdout)
