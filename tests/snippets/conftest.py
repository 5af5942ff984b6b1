"""`server` is one `snippets serve` for a whole module; `start(...)` gives a test one of its own."""

import sys

import pytest

from support.host import Host
from support.programs import executable

SERVE = [executable(), "snippets", "serve"]

# The real server with other figures, so that a limit is soon reached, and a loaded machine reaches no other first.
WITH_LIMITS = """
import sys
from msgspec.structs import replace
from rust_ai_native.adapters import main
from rust_ai_native.adapters.snippets import limits
limits.COMPILER = replace(limits.COMPILER, **{{"wall_secs": 200, **{compiler}}})
limits.PROGRAM = replace(limits.PROGRAM, **{{"wall_secs": 200, **{program}}})
sys.argv[1:] = ["snippets", "serve"]
sys.exit(main.cli())
"""


@pytest.fixture(scope="module")
def server():
    with Host(command=SERVE) as host:
        yield host


@pytest.fixture
def start(serve):
    def start(compiler=None, program=None, **options):
        changed = [sys.executable, "-c", WITH_LIMITS.format(compiler=compiler or {}, program=program or {})]
        return serve(command=SERVE if compiler is None and program is None else changed, **options)

    return start
