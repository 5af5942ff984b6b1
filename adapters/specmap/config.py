"""`specmap.toml`, read afresh by every call."""

import os
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from rust_ai_native.adapters.project.documents import read_toml
from rust_ai_native.adapters.project.paths import SPECMAP_CONFIG

Limit = Annotated[int, Meta(ge=0)]
PathText = Annotated[str, Meta(pattern=r"\A[^\x00]*\Z")]


class ExternalSpec(Struct, frozen=True):
    namespace: str
    root: PathText


class Disposition(Struct, frozen=True):
    symbol: str
    debt: str


class Config(Struct, frozen=True, forbid_unknown_fields=True):
    namespace: Annotated[str, Meta(min_length=1)]
    scan_roots: list[PathText] = field(default_factory=lambda: ["crates/*"])
    spec_roots: list[PathText] = field(default_factory=lambda: ["spec"])
    root_spec_docs: list[PathText] = []
    spec_exclude: list[str] = []
    schema_roots: list[PathText] = []
    external_specs: list[ExternalSpec] = []
    exempt: list[str] = []
    dispositioned: list[Disposition] = []
    max_connections_per_item: Limit = 3
    max_section_lines: Limit = 120
    section_grain: Literal["leaf", "all"] = "leaf"


DEFAULTS = Config(namespace="project")


def load_config(root: Path) -> Config | None:
    """`None` if the project has no such file. A link to nowhere is refused: it would turn the ratchet off."""
    return read_toml(root / SPECMAP_CONFIG, Config) if os.path.lexists(root / SPECMAP_CONFIG) else None
