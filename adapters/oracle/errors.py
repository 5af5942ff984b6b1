"""The oracle's failures. Each has a kind that clients match on, and says what to do."""

from typing import ClassVar

from rust_ai_native.supervisor.errors import Refusal


class OracleError(Refusal):
    """Reads `<kind> — <text>`. The relay sends the two apart."""

    kind: ClassVar[str]
    what: ClassVar[str]
    recipe: ClassVar[str]

    def __init__(self, detail: str, recipe: str | None = None) -> None:
        self.detail = detail
        self.fix = recipe or self.recipe
        self.text = f"{self.what} ({detail}); {self.fix}"
        super().__init__(f"{self.kind} — {self.text}")


class AnalyzerMissing(OracleError):
    kind = "rust-analyzer-missing"
    what = "rust-analyzer cannot be started"
    recipe = "run `rustup component add rust-analyzer rust-src`"


class WorkspaceUnloadable(OracleError):
    kind = "workspace-unloadable"
    what = "the workspace cannot be loaded"
    recipe = "run `cargo metadata` in the root, and fix what it names"


class OracleCrashed(OracleError):
    kind = "oracle-crashed"
    what = "rust-analyzer ended twice in one operation"
    recipe = "repeat the call, which starts a new one; if it ends again, run `rustup update`"


class ProtocolFault(OracleError):
    """A request that makes no sense, or one that the analyzer answered with an error."""

    kind = "protocol"
    what = "the request cannot be served"
    recipe = "correct the request"


class OracleTimeout(OracleError):
    kind = "timeout"
    what = "the time for an answer ran out"
    recipe = "repeat the call"


class NotReady(OracleTimeout):
    """The analyzer is alive and still at work, so the same call may succeed later: its status is `running`."""

    what = "rust-analyzer is not ready"
