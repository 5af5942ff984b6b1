"""What is remembered about one agent's work on one project, from one hook to the next."""

from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.project import git
from rust_ai_native.adapters.staleness import states
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.stored import Stored
from rust_ai_native.supervisor.tools.call import Call, Services
from rust_ai_native.supervisor.tools.fields import Place
from rust_ai_native.supervisor.tools.journal import Journal

_KEPT_AGENTS = 100


class AgentRecord(Struct):
    first_commit: str | None = None
    """`HEAD` when it began. An agent may commit what it loosened."""
    times_sent_back: int = 0
    still_red: str = ""
    """The verdict at its last stop, if that was not green."""


class Agent:
    def __init__(self, root: Path, session: str) -> None:
        self.call = Call(Place(root, confined=False), Services(), Journal("hook"))
        self._session = session
        self._record = Stored(root, "agents", session, AgentRecord, most=_KEPT_AGENTS)

    def remember(self, moment: str) -> None:
        states.remember(self.call, f"{moment} of {self._session}")

    def changed_since(self, moment: str) -> list[str] | None:
        """Absolute paths; `None` if that moment was not remembered."""
        return states.changed_since(self.call, f"{moment} of {self._session}")

    def changed_since_head(self) -> list[str] | None:
        """`None` if git cannot tell."""
        import trio

        with suppress(Refusal):
            return [str(self.call.root / file) for file in trio.run(git.changed_files, self.call)]
        return None

    def load(self) -> AgentRecord | None:
        return self._record.load()

    def save(self, record: AgentRecord) -> None:
        """A failure must reach the caller: an agent whose refusals cannot be counted could be sent back for ever."""
        self._record.save_or_raise(record)
