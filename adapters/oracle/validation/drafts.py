"""The texts that one verdict is about. Files are named relative to the root, as `relative_file` spells them."""

from msgspec import Struct


class Drafts(Struct, frozen=True):
    judged: dict[str, str | None]
    """The validated file first. A `None` stands for the saved text."""
    overlays: dict[str, str] = {}
    """Other files that the relay lays over the disk. They are compiled so, but nobody asked about them."""

    @property
    def texts(self) -> dict[str, str]:
        """All that stands in for the disk."""
        return self.overlays | {file: text for file, text in self.judged.items() if text is not None}
