"""Coverage-guided fuzzing of the traceability parsers. Needs `pip install atheris`.

    python scripts/fuzzing/specmap.py TARGET [CORPUS_FOLDER] -max_total_time=60

Each target checks a property besides not crashing. tests/specmap/test_properties.py runs the same ones briefly.
"""

import sys
import tempfile
from pathlib import Path

import atheris

sys.path[0] = str(Path(__file__).parents[2] / "tests")

with atheris.instrument_imports(include=["rust_ai_native", "support"]):
    from support.specmap_properties import TARGETS


def main() -> None:
    if len(sys.argv) < 2 or sys.argv[1] not in TARGETS:
        sys.exit(f"{__doc__}\nTargets: {', '.join(TARGETS)}")
    check, pieces = TARGETS[sys.argv[1]]
    with tempfile.NamedTemporaryFile("w") as words:
        # libFuzzer cannot see into regular expressions, so it is told the words that they look for.
        words.writelines('"' + "".join(f"\\x{byte:02x}" for byte in piece.encode()) + '"\n' for piece in pieces)
        words.flush()
        options = [f"-dict={words.name}", "-timeout=5", "-len_control=10", *sys.argv[2:]]
        atheris.Setup([sys.argv[0], *options], lambda data: check(data.decode(errors="ignore")))
        atheris.Fuzz()


if __name__ == "__main__":
    main()
