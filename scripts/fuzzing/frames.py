"""Coverage-guided fuzzing of LSP framing and message decoding. Needs `pip install atheris`.

    python scripts/fuzzing/frames.py [CORPUS_FOLDER] -max_total_time=60

tests/lsp/test_framing.py checks the same properties briefly.
"""

import sys
from pathlib import Path

import atheris

sys.path[0] = str(Path(__file__).parents[2] / "tests")

with atheris.instrument_imports(include=["rust_ai_native", "support"]):
    from support.frame_properties import PIECES, check_stream


def check(data: bytes) -> None:
    """libFuzzer cannot see into regular expressions, so each high byte stands for a word that they look for."""
    stream = b"".join(PIECES[byte % len(PIECES)] if byte > 127 else bytes([byte]) for byte in data[1:])
    check_stream(stream, 1 + data[0] if data else 1)


if __name__ == "__main__":
    atheris.Setup([sys.argv[0], "-timeout=5", "-max_len=200", *sys.argv[1:]], check)
    atheris.Fuzz()
