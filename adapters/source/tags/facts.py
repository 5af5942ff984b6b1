"""What one Rust file says about traceability. Nothing here depends on the file's path, so it is cached by content.

A `path` is a symbol less the file's module: `::Parser::parse`, or empty for the module itself.
"""

from msgspec import Struct


class Tag(Struct, frozen=True, array_like=True, gc=False):
    verb: str
    uri: str
    pin: int | None = None
    reason: str | None = None
    line: int = 0


class TaggedItem(Struct, frozen=True, array_like=True, gc=False):
    path: str
    kind: str
    line: int
    end_line: int
    fingerprint: str | None
    """`None` for a schema's items."""
    tags: list[Tag]


class Remark(Struct, frozen=True, array_like=True, gc=False):
    code: str
    line: int
    message: str


class PublicItem(Struct, frozen=True, array_like=True, gc=False):
    """A `pub` item, which the orphan ratchet asks about."""

    path: str
    kind: str
    line: int
    blocking: bool
    """False for what is only reported: constants, re-exports and the items of a `cfg(not(test))` module."""


class CommandRoot(Struct, frozen=True, array_like=True, gc=False):
    """A clap `Parser` with subcommands."""

    name: str | None
    enum: str
    line: int
    optional_enum: str | None = None
    """`Cmd`, where the field is an `Option<Cmd>`."""


class CommandVariant(Struct, frozen=True, array_like=True, gc=False):
    name: str
    clap_name: str
    """What users type. The index spells digits differently: `v-2` for clap's `v2`."""
    line: int
    end_line: int
    fingerprint: str


class CommandEnum(Struct, frozen=True, array_like=True, gc=False):
    name: str
    variants: list[CommandVariant]


class FileTags(Struct, array_like=True, omit_defaults=True, gc=False):
    items: list[TaggedItem] = []
    warnings: list[Remark] = []
    """Stored in the index."""
    notes: list[Remark] = []
    """Only reported: tags that give no edge."""
    publics: list[PublicItem] = []
    command_roots: list[CommandRoot] = []
    command_enums: list[CommandEnum] = []
    invalid_comments: list[Remark] = []
    """Tags in comment form that are malformed or misplaced."""
