"""Where the codemod's `pub mod` line goes. Brackets hold what is added, and braces stand in for an attribute's."""

import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rust_ai_native.adapters.upkeep.module_list import insertion
from rust_ai_native.supervisor.errors import Refusal
from support.examples import examples

pytestmark = pytest.mark.quick

CASES = {
    "between": "pub mod a;\n[pub mod m;\n]pub mod z;\n",
    "last": "pub mod a; // why[\npub mod m;]\n\nmod z;\n",
    "last, no final newline": "pub mod a;[\npub mod m;]",
    "by name, not by line": "pub mod a;\n[pub mod m;\n]pub mod m2;\n",
    "among private ones": "mod a;\n[pub mod m;\n]mod n;\npub mod z;\n",
    "in the first public group": "mod n;\n\n[pub mod m;\n]pub mod z;\n",
    "above attributes and docs": "//! Top.\n[pub mod m;\n]/// Z.\n#{cfg(unix)}\npub mod z;\n",
    "not inside an inline module": "[pub mod m;\n\n]pub mod b {\n    pub mod z;\n}\n",
    "not inside a comment or string": '/*\npub mod z;\n*/\n[pub mod m;\n\n]const S: &str = "\npub mod z;\n";\n',
    "macros keep their order": "#{macro_use}\npub mod z;\n[pub mod m;\n]pub mod y;\n",
    "a raw identifier": "pub mod r#as;\n[pub mod m;\n]pub mod r#type;\n",
    "a new block follows inner attributes": "//! Top.\n#!{no_std}\n\n[pub mod m;\n\n]/// É.\npub fn f() -> () ;\n",
    "only a doc comment": "//! Top.\n[\npub mod m;\n]",
    "a comment with no line end": "// Top.[\n\npub mod m;\n]",
    "empty": "[pub mod m;\n]",
}


def inserted(source, name="m"):
    offset, text = insertion(source, name, "src/lib.rs")
    return source[:offset] + text + source[offset:]


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_the_place(case):
    head, _, rest = case.partition("[")
    added, _, tail = rest.partition("]")
    head, tail = (part.translate(str.maketrans("{}", "[]")) if "#" in part else part for part in (head, tail))
    assert inserted((head + tail).encode()) == (head + added + tail).encode()
    if "\n" in head + tail:
        before, after = (f"\ufeff{text}".replace("\n", "\r\n").encode() for text in (head + tail, head + added + tail))
        assert inserted(before) == after


@pytest.mark.parametrize("source", ["pub mod m;", "mod m;", "#[cfg(test)]\nmod m {}", "pub(crate) mod r#m;"])
def test_a_declared_name_is_refused(source):
    with pytest.raises(Refusal, match="already declares"):
        inserted(source.encode())


@settings(max_examples=examples(25))
@given(
    st.lists(st.text("av_210", max_size=3).map("v{}".format), min_size=2, max_size=7, unique=True),
    st.lists(st.sampled_from(["pub ", "pub ", "", "\npub ", "#[cfg(unix)]\npub ", "// Why.\npub "]), min_size=7),
    st.sampled_from(["2021", "2024"]),
)
def test_rustfmt_leaves_the_line_where_it_is(names, prefixes, edition):
    def formatted(source):
        return subprocess.run(["rustfmt", "--edition", edition], input=source, capture_output=True, check=True).stdout

    source = formatted(
        "".join(f"{prefix}mod {name};\n" for prefix, name in zip(prefixes, names[1:], strict=False)).encode()
    )
    assert formatted(after := inserted(source, names[0])) == after
