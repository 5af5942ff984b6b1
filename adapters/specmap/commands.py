"""clap's subcommands as items of the index. A `Parser` and its `Subcommand` enum may be in different files."""

from collections.abc import Iterator
from typing import NamedTuple

from rust_ai_native.adapters.source.tags.facts import CommandEnum, CommandRoot, FileTags
from rust_ai_native.adapters.specmap.index import CodeItem
from rust_ai_native.adapters.specmap.messages import ScanMessages

_UNNAMED = (
    "a #[derive(Parser)] root declares no #[command(name)]; clap's CARGO_PKG_NAME default is not visible to the AST, "
    "so its commands are skipped"
)

_Enums = dict[tuple[str, str], tuple[str, CommandEnum]]
"""By crate and name, each with its file."""


class TaggedFile(NamedTuple):
    crate: str
    path: str
    tags: FileTags


def command_items(files: list[TaggedFile], messages: ScanMessages) -> Iterator[CodeItem]:
    enums: _Enums = {}
    for file in files:
        for enum in file.tags.command_enums:
            enums.setdefault((file.crate, enum.name), (file.path, enum))
    for file in files:
        for root in file.tags.command_roots:
            if root.name is None:
                messages.warn("command-root-unnamed", file.path, root.line, _UNNAMED)
            elif found := enums.get((file.crate, root.enum)):
                yield from _variants(file.crate, root.name, *found, messages)
            else:
                _report_missing_enum(file, root, enums, messages)


def _variants(crate: str, program: str, path: str, enum: CommandEnum, messages: ScanMessages) -> Iterator[CodeItem]:
    for variant in enum.variants:
        symbol = f"{program} {variant.name}"
        yield CodeItem(crate, path, "command", variant.line, symbol, variant.end_line, variant.fingerprint)
        if variant.clap_name != variant.name:
            message = f'clap calls `{symbol}` `{variant.clap_name}`; add #[command(name = "{variant.clap_name}")]'
            messages.note("command-spelling", path, variant.line, message)


def _report_missing_enum(file: TaggedFile, root: CommandRoot, enums: _Enums, messages: ScanMessages) -> None:
    message = f"no #[derive(Subcommand)] enum named `{root.enum}` was collected in crate `{file.crate}`"
    messages.warn("command-root-no-enum", file.path, root.line, message)
    if optional := enums.get((file.crate, root.optional_enum or "")):
        _, enum = optional
        names = ", ".join(f"`{root.name} {variant.clap_name}`" for variant in enum.variants)
        message = f"the index stores no commands from an `Option<{root.optional_enum}>` field; they are {names}"
        messages.note("optional-commands", file.path, root.line, message)
