"""Spec documents and schemas, parsed only when they change. A parser is imported only then, too."""

from pathlib import Path

from rust_ai_native.adapters.source.store import FileStore, why_unreadable
from rust_ai_native.adapters.source.tags.facts import FileTags, Remark
from rust_ai_native.adapters.specmap.units import SpecDocument

_CODE = ("rust_ai_native.adapters.specmap", "rust_ai_native.adapters.source")


class DocumentStore(FileStore[SpecDocument]):
    def __init__(self, root: Path) -> None:
        super().__init__(root, "documents", SpecDocument, _CODE)

    def compute(self, path: str, content: bytes) -> SpecDocument:
        from rust_ai_native.adapters.specmap.formats.markdown import parse_markdown
        from rust_ai_native.adapters.specmap.formats.xml_spec import parse_xml

        text = content.decode()
        return parse_xml(text) if path.endswith(".xml") else parse_markdown(text)

    def unreadable(self, error: OSError | UnicodeDecodeError) -> SpecDocument:
        return SpecDocument(warnings=_unreadable(error))


class SchemaStore(FileStore[FileTags]):
    def __init__(self, root: Path) -> None:
        super().__init__(root, "schemas", FileTags, _CODE)

    def compute(self, path: str, content: bytes) -> FileTags:
        from rust_ai_native.adapters.specmap.formats.schemas import parse_schema

        return parse_schema(content.decode())

    def unreadable(self, error: OSError | UnicodeDecodeError) -> FileTags:
        return FileTags(warnings=_unreadable(error))


def _unreadable(error: OSError | UnicodeDecodeError) -> list[Remark]:
    cause, line = why_unreadable(error)
    return [Remark("unreadable-file", line, cause)]
