"""A `Call` for tests of the parts below a tool, with no event loop."""

from pathlib import Path

from rust_ai_native.supervisor.tools.call import Call, Services
from rust_ai_native.supervisor.tools.fields import Place
from rust_ai_native.supervisor.tools.journal import Journal


def plain_call(root=Path("/")):
    return Call(Place(root, confined=False), Services(), Journal("test"))
