"""`specmap.toml`, read afresh by every call."""

import os
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from rust_ai_native.adapters.project.documents import read_toml
from rust_ai_native.adapters.project.paths import SPECMAP_CONFIG
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call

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


def load_config(call: Call) -> Config | None:
    """`None` if the project has no such file. A link to nowhere is refused: it would turn the ratchet off."""
    path = call.path(SPECMAP_CONFIG)
    call.reads(path)
    config = read_toml(path, Config) if os.path.lexists(path) else None
    _declare_inputs(call, config or DEFAULTS)
    return config


def _declare_inputs(call: Call, config: Config) -> None:
    """Results quote what is read (headings, symbols, reasons), so over MCP reading is confined as writing is."""
    named = {
        "scan_roots": config.scan_roots,
        "spec_roots": config.spec_roots,
        "root_spec_docs": config.root_spec_docs,
        "schema_roots": config.schema_roots,
        "external_specs": [spec.root for spec in config.external_specs],
    }
    for key, entries in named.items():
        for entry in entries:
            # The walk drops `a/..` as text, where the system would follow a link `a` first.
            if not (call.place.holds(entry) and call.place.holds(os.path.normpath(entry))):
                raise Refusal(
                    f"{SPECMAP_CONFIG}: the `{key}` entry `{entry}` leads outside the root {call.root}; "
                    "copy it inside, or use the command line, which is not confined"
                )
            # This is for files that are yet to come. A crate's folder, or the root, also holds what builds write.
            if key != "scan_roots" and not call.root.is_relative_to(os.path.normpath(call.root / entry)):
                call.reads(Path(entry))
