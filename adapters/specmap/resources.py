"""Spec units as MCP resources, under their own `spec://` URIs."""

from urllib.parse import quote, unquote

from rust_ai_native.adapters.project.documents import read_text
from rust_ai_native.adapters.specmap.config import load_config
from rust_ai_native.adapters.specmap.documents import Specs, read_specs
from rust_ai_native.adapters.specmap.messages import ScanMessages
from rust_ai_native.supervisor.tools.call import Call


def sections(call: Call) -> list[tuple[str, str]]:
    """The project's own sections. Facts and external units can be read too, but would drown the list."""
    specs = _specs(call)
    listed = []
    for unit in specs.units:
        first_with_uri, parsed = specs.known[unit.uri]
        if first_with_uri is unit and parsed.shape != "fact":
            listed.append((quote(unit.uri, safe=":/#@"), unit.heading or unit.anchor))
    return listed


def unit_text(call: Call, uri: str) -> str | None:
    known = _specs(call).known
    found = known.get(uri) or known.get(unquote(uri))
    if found is None:
        return None
    unit, parsed = found
    return "\n".join(read_text(call.path(unit.file)).split("\n")[parsed.line - 1 : parsed.end_line]) + "\n"


def _specs(call: Call) -> Specs:
    config = load_config(call)
    return read_specs(call, config, ScanMessages()) if config else Specs()
