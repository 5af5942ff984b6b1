"""The macro crate accepts and refuses the tags that the index does, and documents items as promised."""

import json
import re
import subprocess
from contextlib import nullcontext

import pytest

from rust_ai_native.adapters.source.tags.arguments import parse_tag
from rust_ai_native.adapters.source.tags.uri import BadTag
from support.projects import manifest

URI = '"spec://p/d#a"'
GOOD = {
    f"spec(implements = {URI})": "Spec: implements spec://p/d#a",
    f"spec(informs = {URI}, r = 0x1_0u32,)": "Spec: informs spec://p/d#a (r16)",
    r'spec(documents = r##"spec://p/d\e#a~r02"##, r = 2)': r"Spec: documents spec://p/d\e#a (r2)",
    f'spec(deviates = {URI}, reason = "\\u{{e9}}\\x41\\"\\\n  b", r = 1)': (
        'Spec: deviates spec://p/d#a (r1) — deviation: éA"b'
    ),
    f"verifies({URI}, r = 3)": "Spec: verifies spec://p/d#a (r3)",
    'cell(variant = "v", seam = "S")': "Cell: seam `S`, variant `v`",
    'cell(flag = "f", seam = "S", replaces = "r", variant = "v",)': (
        "Cell: seam `S`, variant `v`, replaces `r`, flag `f`"
    ),
}
BAD = {
    "spec()": "expected `key = value`",
    f"spec(fulfils = {URI})": "unknown specmark verb `fulfils`",
    "spec(implements = 1)": "expected a string literal",
    'spec(implements = b"spec://p/d#a")': "expected a string literal",
    'spec(implements = "p/d#a")': "must start with `spec://`",
    'spec(implements = "spec://p/d #a")': "whitespace",
    'spec(implements = "spec://p/d")': "fragment",
    'spec(implements = "spec://p/d#a#b")': "more than one `#`",
    'spec(implements = "spec://p#a")': "<package>/<doc-path>",
    'spec(implements = "spec:///d#a")': "non-empty",
    'spec(implements = "spec://p/d#a~2")': "must be `~r<N>`",
    'spec(implements = "spec://p/d#a~rx")': "must be an integer",
    'spec(implements = "spec://p/d#a~r0")': "revisions start at r1",
    'spec(implements = "spec://p/d#1a")': "anchor must be an id",
    'spec(implements = "spec://p/d#a~r1", r = 2)': "pinned twice",
    f"spec(implements = {URI}, r = 0)": "revisions start at r1",
    f"spec(implements = {URI}, r = 4294967296)": "below 2^32",
    f"spec(implements = {URI}, r = 1, r = 1)": "duplicate `r`",
    f"spec(implements = {URI}, why = 1)": "unknown specmark key `why`",
    f"spec(implements = {URI} r)": "trailing tokens",
    f'spec(implements = {URI}, reason = "x")': "only meaningful on `deviates`",
    f"spec(deviates = {URI})": "requires `reason",
    f'spec(deviates = {URI}, reason = " ")': "must not be empty",
    f'verifies({URI}, reason = "x")': "only `r` is accepted",
    'cell(seam = "S")': "needs both",
    'cell(seam = "S", variant = "")': "must not be empty",
    'cell(seam = "S", seam = "S")': "duplicate `seam`",
    'cell(kind = "S")': "unknown cell key",
}


def tagged(tags):
    return "".join(f"#[specmark::{tag}] pub struct T{number};\n" for number, tag in enumerate(tags))


def cargo(root, *arguments):
    return subprocess.run(["cargo", *arguments], cwd=root, capture_output=True, text=True)


def test_good_tags_add_one_line_of_documentation(project, uses_specmark, monkeypatch):
    through_a_macro = f"macro_rules! m {{ ($uri:expr) => {{ specmark::scope!($uri, r = 1); }} }}\nm!({URI});\n"
    root = project({"Cargo.toml": manifest(extra=uses_specmark), "src/lib.rs": tagged(GOOD) + through_a_macro})
    monkeypatch.setenv("RUSTC_BOOTSTRAP", "app")
    expanded = cargo(root, "rustc", "--profile=check", "--", "-Zunpretty=expanded")
    assert expanded.returncode == 0, expanded.stderr
    docs = re.findall(r'#\[doc =\s+(".*")\]\s+pub struct', expanded.stdout)
    assert [json.loads(doc) for doc in docs] == list(GOOD.values())


def test_each_bad_tag_is_one_error_and_keeps_its_item(project, uses_specmark):
    uses = "".join(f"pub const C{number}: T{number} = T{number};" for number in range(len(BAD)))
    source = f'{tagged(BAD)}specmark::scope!("nowhere");\n{uses}'
    root = project({"Cargo.toml": manifest(extra=uses_specmark), "src/lib.rs": source})
    errors = re.findall(
        r"^src/lib.rs:(\d+):\d+: error.*?: (.*)", cargo(root, "check", "--message-format=short").stderr, re.M
    )
    assert [int(line) for line, _ in errors] == list(range(1, len(BAD) + 2))
    for (_, message), words in zip(errors, [*BAD.values(), "must start with"], strict=True):
        assert words in message


@pytest.mark.quick
@pytest.mark.parametrize("tag", [tag for tag in (*GOOD, *BAD) if not tag.startswith("cell")])
def test_the_index_draws_the_same_line(tag):
    name, source = tag.partition("(")[0], tag.encode()
    with nullcontext() if tag in GOOD else pytest.raises(BadTag):
        parse_tag(name, source, len(name) + 1, len(source) - 1, 1)
