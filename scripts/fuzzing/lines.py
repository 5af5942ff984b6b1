"""Coverage-guided fuzzing of MCP lines and of every tool's argument decoding. Needs `pip install atheris`.

    python scripts/fuzzing/lines.py [CORPUS_FOLDER] -max_total_time=60

tests/faults/test_lines.py checks the same properties briefly.
"""

import json
import sys
from pathlib import Path

import atheris

sys.path[0] = str(Path(__file__).parents[2] / "tests")

with atheris.instrument_imports(include=["rust_ai_native", "faults"]):
    from faults.line_properties import KEYS, PIECES, VALUES, check_arguments, check_lines


def check(data: bytes) -> None:
    """libFuzzer cannot see into the JSON parser, so each high byte stands for a key or a value."""
    stream = b"".join(PIECES[byte % len(PIECES)] if byte > 127 else bytes([byte]) for byte in data[1:])
    check_lines(stream, 1 + data[0] if data else 1)
    pairs = (part for part in data.split(b",") if len(part) > 1)
    check_arguments(b",".join(KEYS[part[0] % len(KEYS)] + value(part[1:]) for part in pairs))


def value(data: bytes) -> bytes:
    if data[0] > 127:
        return VALUES[data[0] % len(VALUES)]
    text = json.dumps(data.decode(errors="replace").removeprefix("[")).encode()
    return b"[%s]" % text if data.startswith(b"[") else text


if __name__ == "__main__":
    atheris.Setup([sys.argv[0], "-timeout=5", "-max_len=100", *sys.argv[1:]], check)
    atheris.Fuzz()
