"""The tool sets, and the commands beside them."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

from rust_ai_native.supervisor.tools.declare import Registry

SETS = {
    "core": ["gates", "conform", "specmap", "upkeep", "oracle"],
    "dev": ["dev"],
    "snippets": ["snippets"],
}


def _exports(name: str, folders: list[str]) -> list[Any]:
    modules = [f"rust_ai_native.adapters.{folder}" for folder in folders]
    found = [import_module(f"{each}.tools") for each in modules if find_spec(each) and find_spec(f"{each}.tools")]
    return [getattr(module, name) for module in found if hasattr(module, name)]


_ALL = [*SETS["core"], "dev", "snippets", "operate"]
DIRECT = [each for listed in _exports("DIRECT", _ALL) for each in listed]


def compose(names: list[str]) -> Registry:
    registry = Registry()
    for each in _exports("REGISTRY", [folder for name in names for folder in SETS[name]]):
        registry |= each
    return registry


def commands() -> Registry:
    registry = compose(list(SETS))
    for each in _exports("COMMANDS", _ALL):
        registry |= each
    return registry


def instructions(names: list[str]) -> str:
    return ""
