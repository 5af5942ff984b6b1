"""The patches that a rename prints."""

import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rust_ai_native.adapters.dev.navigation.renaming.patches import lines_of, patch
from support.examples import examples
from support.projects import write

pytestmark = pytest.mark.quick


@settings(max_examples=examples(40))
@given(st.lists(st.sampled_from(["same\n", "same\r\n", "old\n", "split\n", "gone\n"]), max_size=12), st.booleans())
def test_git_applies_any_patch(tmp_path_factory, lines, final_newline):
    before = lines_of("".join(lines) + "old" + "\n" * final_newline)
    after = [line.replace("old", "new").replace("split", "a\nb").replace("gone\n", "") for line in before]
    root = write(tmp_path_factory.mktemp("patch"), {'a "b"\t.rs': "".join(before)})
    diff = patch(root, [(root / 'a "b"\t.rs', root / "é.rs", (before, after))])
    subprocess.run(["git", "apply"], cwd=root, input=diff.encode(), check=True)
    assert (root / "é.rs").read_bytes() == "".join(after).encode()
