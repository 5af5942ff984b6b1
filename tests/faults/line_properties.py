"""What must hold of MCP lines and of arguments, for any bytes. The tests and the fuzzer share it."""

import json
from pathlib import Path

import msgspec

from rust_ai_native.adapters import toolsets
from rust_ai_native.supervisor.errors import InvalidArguments
from rust_ai_native.supervisor.mcp import lines
from rust_ai_native.supervisor.tools.decoding import construct, examine
from rust_ai_native.supervisor.tools.fields import Place

TOOLS = list(toolsets.compose(toolsets.SETS))
_NAMES = sorted({each.name for tool in TOOLS for each in tool.parameters("mcp")} | {"line", "character"})
KEYS = [f'"{name}":'.encode() for name in _NAMES]
VALUES = [
    *(b'"\\ud800"', b'"\\u0000"', b'""', b'" "', b'"../x"', b'"1:0"', b'"spec://a/b#c"', b'"hash:1/2"', b'"-x"', b"-1"),
    *(b"1e999", b"2.0", b"9" * 5000, b"true", b"null", b"[]", b"{}", b'"%s"' % (b"a" * 300), '"²:٣"'.encode()),
]
PIECES = [
    *(b'{"jsonrpc":"2.0",', b'"id":', b'"method":"a"', b'"params":', b'"result":', b"[" * 70, b"\xff", b"\xef\xbb\xbf"),
    *VALUES,
    *KEYS,
]
_PLACE = Place(Path(__file__).resolve().parent, confined=True)


def split(stream, size):
    splitter = lines.Splitter()
    chunks = [stream[start : start + size] for start in range(0, len(stream), size)]
    return [line for chunk in [*chunks, b""] for line in splitter.feed(chunk)]


def check_lines(stream, size):
    """Chunking changes nothing, and each line is a sound message, a fault that can be sent, or nothing."""
    found = split(stream, len(stream) or 1)
    assert split(stream, size) == found
    for parsed in map(lines.parse, found):
        for each in parsed if isinstance(parsed, list) else [parsed]:
            if isinstance(each, lines.Fault):
                msgspec.json.encode(each)
            elif isinstance(each, dict):
                assert each["jsonrpc"] == "2.0" and isinstance(each["method"], str)
                assert type(each.get("id", 0)) in (int, str) and json.loads(json.dumps(each)) == each


def check_arguments(members):
    """`members` is the inside of a JSON object. Every tool takes it, or has issues with it that can be sent."""
    message = lines.parse(b'{"jsonrpc":"2.0","method":"a","params":{' + members + b"}}")
    if not isinstance(message, dict):
        return
    for tool in TOOLS:
        values, issues = examine(tool.parameters("mcp"), message["params"], _PLACE)
        msgspec.json.encode(issues)
        if not any(issue.rule != "unknown" for issue in issues):
            own = {name: value for name, value in values.items() if name in tool.arguments.__struct_fields__}
            try:
                msgspec.json.encode(construct(tool.arguments, own))
            except InvalidArguments as refusal:
                msgspec.json.encode(refusal.issues)
