"""What differs between the five revisions of MCP. A field is sent only from the revision that defines it."""

from msgspec import Struct

META = "io.modelcontextprotocol/"


class Revision(Struct, frozen=True):
    date: str

    @property
    def batches(self) -> bool:
        return self.date == "2025-03-26"

    @property
    def annotations(self) -> bool:
        """Tool annotations, and a message with progress."""
        return self.date >= "2025-03-26"

    @property
    def structure(self) -> bool:
        """Output schemas, structured content and resource links."""
        return self.date >= "2025-06-18"

    @property
    def omits_unreadable_id(self) -> bool:
        return self.date >= "2025-11-25"

    @property
    def stateless(self) -> bool:
        """No handshake: each request names its revision and its client."""
        return self.date >= "2026-07-28"


REVISIONS = {date: Revision(date) for date in ("2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")}
WITHOUT_HANDSHAKE = REVISIONS["2024-11-05"]
NEWEST_WITH_HANDSHAKE = REVISIONS["2025-11-25"]
