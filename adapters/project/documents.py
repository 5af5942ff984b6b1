"""Reading the files that people edit: policies, registries, baselines and manifests."""

from pathlib import Path
from typing import Any, TypeVar

import msgspec

from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.text import normalised

T = TypeVar("T")


def read_text(path: Path) -> str:
    """The text of a file, without a BOM and with LF line ends."""
    return text_of(path, read_bytes(path))


def read_bytes(path: Path) -> bytes:
    try:
        if path.is_fifo():
            raise Refusal(f"{path} is a pipe, which could keep us waiting for good; name a file")
        return path.read_bytes()
    except OSError as error:
        raise Refusal(f"cannot read {path}: {error.strerror}") from None


def text_of(path: Path, content: bytes) -> str:
    try:
        return normalised(content).decode()
    except UnicodeDecodeError as error:
        raise Refusal(f"{path} is not UTF-8 ({error.reason} at byte {error.start}); save it as UTF-8") from None


def read_toml(path: Path, shape: type[T]) -> T:
    import tomli

    try:
        return conformed(path, tomli.loads(read_text(path)), shape)
    except (tomli.TOMLDecodeError, RecursionError) as error:
        raise Refusal(f"{path} is not valid TOML: {error}; fix that line") from None


def read_json(path: Path, shape: type[T]) -> T:
    import json  # Its errors give a line and column, where msgspec's give a byte.

    try:
        document = json.loads(read_text(path))
        msgspec.json.encode(document)  # Fails on an escape that is half of a surrogate pair, as any later write would.
        return conformed(path, document, shape)
    except (ValueError, RecursionError) as error:
        raise Refusal(f"{path} is not valid JSON: {error}; fix that line") from None


def conformed(path: Path, document: Any, shape: type[T]) -> T:
    try:
        return msgspec.convert(document, shape)
    except msgspec.ValidationError as error:
        raise Refusal(f"{path}: {error}; correct that key") from None


def pretty_json(value: object) -> bytes:
    """Two-space indent, non-ASCII unescaped, and no final newline."""
    return msgspec.json.format(msgspec.json.encode(value), indent=2)
