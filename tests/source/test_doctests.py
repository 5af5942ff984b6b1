"""The examples of a file, held against those that rustdoc lists."""

import re
import subprocess

import pytest

from rust_ai_native.adapters.source.doctests import examples_in_docs, examples_in_file, has_doctest

pytestmark = pytest.mark.quick

TAGS = [
    *("", "rust", "text", "sh", "Rust", "rs", "rust,no_run", "no_run", "should_panic", "compile_fail,E0308", "ignore"),
    *("ignore-windows", "edition2021", "edition2021,text", "edition2021,no_run", "text,ignore", "ignore,text"),
    *("rust,playground", "toml,rust", "rust ignore", "{.rust}", "{.language-c}", "custom,rust", "no-run", "ignored"),
    *("test_harness", "standalone_crate", "ignore (it needs a server)", "(a remark)", "c++", "text,compile_fail"),
]
MARKDOWN = [
    *(f"```{tags}\nCODE\n```" for tags in TAGS),
    "~~~\nCODE\n~~~",
    "````text\n```\nCODE\n```\n````",
    "```text\n```rust\nCODE\n```",
    "```text\n~~~\n\n    CODE\n```",
    "Never closed:\n```\nCODE",
    "``` `inline` ```\nCODE",
    "Text.\n\n    CODE",
    "Text.\n\n\tCODE",
    "Text\n    CODE",
    "# Heading\n    CODE",
    "Text.\n\n---\n    CODE",
    "Text.\n```text\n```\n    CODE",
    "- Item.\n\n    CODE",
    "- Item.\n\n      CODE",
    "- Item,\ngoing on.\n\n    CODE",
    "- Item.\n\nText.\n\n    CODE",
    "- ```\n  CODE\n  ```",
    "1. Item.\n   - Inner.\n\n     ```\n     CODE\n     ```",
    "1. Item.\n\n    ```text\n    CODE\n    ```",
    "> ```\n> CODE\n> ```",
    "> Text.\n>\n>     CODE",
    "Text\n    ```\n    CODE\n    ```",
]
COMMENTS = [
    *("".join(f"/// {line}\n" for line in markdown.split("\n")) for markdown in MARKDOWN),
    "///```\n///CODE\n///```\n",
    "///     Indented as a whole.\n///\n///     CODE\n",
    "/// ```\n#[inline]\n// Plain.\n/// CODE\n/// ```\n",
    "/// ```text\n#[allow(\n    unused\n)]\n///\n///     CODE\n/// ```\n",
    "//// ```\n//// CODE\n//// ```\n",
    "/**\n * é\n *\n * ```\n * CODE\n * ```\n */\n",
    "/**\n```\n/* nested */ CODE\n```\n*/\n",
    "/** Text.\n *\n *     CODE\n */\n",
    "/**\n    Text.\n\n    CODE\n*/\n",
    'const _: &str = "\n/// ```\n/// CODE\n/// ```\n";\n',
]


def test_the_examples_of_a_file_are_those_of_rustdoc(tmp_path):
    items = [f"{comment.replace('CODE', f'case_{n}();')}pub fn case_{n}() {{}}\n" for n, comment in enumerate(COMMENTS)]
    source = "".join(items)
    (tmp_path / "lib.rs").write_text(source)
    argv = ["rustdoc", "--edition=2021", "--test", "lib.rs", "--test-args=--list"]
    listing = subprocess.run(argv, cwd=tmp_path, check=True, capture_output=True, text=True).stdout
    examples = list(examples_in_file(source, is_markdown=False))
    ours = {name for example in examples for name in re.findall(r"case_\d+", example.code)}
    differing = ours.symmetric_difference(re.findall(r"case_\d+", listing))
    assert ours and [COMMENTS[int(name.removeprefix("case_"))] for name in differing] == []
    for example in examples:
        for found in re.finditer(r"case_\d+", example.code_in_place):
            assert source.startswith(found[0], example.start + found.start())


def test_hidden_lines_are_code():
    (example,) = examples_in_docs([" ```no_run", " # use a;", " #", " #[derive(Debug)]", " ##[b]", " ```"])
    assert (example.code.split(), example.tags) == (["use", "a;", "#[derive(Debug)]", "#[b]"], ["no_run"])


def test_the_rules_ask_for_a_fenced_example_that_is_compiled():
    docs = ["```\na\n```", "```ignore-windows\na\n```", "```ignore\na\n```", "Text.\n\n    a"]
    assert [has_doctest([each]) for each in docs] == [True, True, False, False]
