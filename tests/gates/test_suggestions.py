"""Which of clippy's suggestions would drop a comment."""

import pytest

from rust_ai_native.adapters.cargo.messages import Diagnostic, Edit, Fix
from rust_ai_native.adapters.gates.tidying.suggestions import with_fixes

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    ("old", "new", "is_skipped"),
    [
        ("a // why\n", "a", True),
        ("a /* why /* nested */ */", "a", True),
        ("/// Docs.\nuse a;", "", True),
        ("/*! Docs. */ a", "a", True),
        ("a //\n", "a", True),
        ("// twice\n// twice\n", "// twice\n", True),
        ("// one\n// two\n", "// one\n// one\n", True),
        ("// why\n", '"// why"', True),
        ("{ /* two\n      lines */ a }", "/* two\n  lines */ a", False),
        ("//// Docs.\n", "/// Docs.\n", False),
        ("/// Of a_name.\n", "/// Of `a_name`.\n", False),
        ('"http://a" r#"/* é */"#', "a", False),
    ],
)
def test_a_fix_is_skipped_if_a_comment_would_go(old, new, is_skipped):
    lines = f"é {old}".split("\n")
    fix = Fix("", [Edit("lib.rs", 1, 2, len(lines), len(lines[-1]), new)], certain=True)
    warning = Diagnostic(level="warning", code="lint", message="", file="lib.rs", fixes=[fix])
    result = with_fixes(f"é {old};", [warning])
    assert (result.text, result.skipped) == ((f"é {old};", [warning]) if is_skipped else (f"é {new};", []))
