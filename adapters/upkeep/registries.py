"""The registries of debt and intent, which people edit and may extend with keys of their own."""

from pathlib import Path
from typing import TypeVar

from rust_ai_native.adapters.project.documents import read_json
from rust_ai_native.supervisor import NAME
from rust_ai_native.supervisor.errors import Refusal

T = TypeVar("T")


def read_registry(path: Path, shape: type[T]) -> T:
    if not path.exists():
        raise Refusal(f"there is no registry at {path}; `{NAME} init` writes an empty one")
    return read_json(path, shape)
