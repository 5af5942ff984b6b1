"""The parts of running doctests that need no cargo."""

import json

import pytest

from rust_ai_native.adapters.cargo.doctests.compiler import split_options
from rust_ai_native.adapters.cargo.doctests.extraction import read_doctests
from rust_ai_native.adapters.cargo.doctests.filters import is_chosen, word_of, words_choosing
from rust_ai_native.adapters.cargo.doctests.reuse import reads_nothing_else

pytestmark = pytest.mark.quick

FLAGS = ("should_panic", "no_run", "rust", "test_harness", "compile_fail", "standalone_crate")
LISTS = ("error_codes", "added_css_classes", "unknown")


def extracted(version=2, line=1, code="f();", **more_attributes):
    fence = {"original": "", "ignore": "None", "edition": None, **dict.fromkeys(FLAGS, False)}
    doctest = {
        "file": "src/lib.rs",
        "name": f"src/lib.rs - f (line {line})",
        "doctest_attributes": fence | dict.fromkeys(LISTS, ()) | more_attributes,
        "doctest_code": {"crate_level": "", "code": code, "wrapper": None},
    }
    return read_doctests(json.dumps({"format_version": version, "doctests": [doctest]}).encode())


def test_a_digest_follows_the_text_and_not_the_place():
    digest = extracted()[0].digest
    assert extracted(line=9)[0].digest == digest
    assert digest not in (extracted(code="g();")[0].digest, extracted(should_panic=True)[0].digest)


def test_an_unknown_shape_is_not_read():
    assert extracted(version=3) is extracted(run_twice=True) is read_doctests(b"running 0 tests") is None


def test_options_are_read_in_every_spelling():
    arguments = ["--edition=2021", "--test", "src/lib.rs", "-C", "lto=off", "-Lnative=x", "--cfg", 'feature="a"']
    expected = [("--edition", "2021"), ("-C", "lto=off"), ("-L", "native=x"), ("--cfg", 'feature="a"')]
    assert split_options(arguments) == expected


@pytest.mark.parametrize("argument", ["--test-runtool", "--test-args=--ignored", "-Zanything", "@file", "--sysroot=x"])
def test_an_unknown_option_leaves_everything_to_rustdoc(argument):
    assert split_options(["--test", "src/lib.rs", argument]) is None


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("parse", "parse"),
        ("a b.rs - A::b (line 3)", "A::b"),
        ("src/lib.rs - (line 12)", "12)"),
        ("--list", "list"),
    ],
)
def test_one_word_stands_for_a_filter(text, word):
    assert word_of(text) == word


def test_filters_choose_few_other_doctests():
    names = ["a.rs - Map (line 13)", "a.rs - Map::get (line 3)", "a.rs - Map::put (line 23)", "a.rs - (line 1)"]
    for name in names:
        assert [each for each in names if is_chosen(each, words_choosing([name], names))] == [name]


def test_a_program_is_reused_only_if_compiling_it_reads_nothing_else():
    assert reads_nothing_else("#![allow(unused)] #[derive(Debug, Clone,)] struct S; if !(a != b) { assert!(vec![1]) }")
    others = ['include_str!("/a")', 'env ! ("A")', "app::query!{}", "#[derive(Debug, Embed)]", "#[tokio::main]"]
    others += ["#[cfg_attr(unix, derive(Embed))]", "mod beside;", "#[derive(app::Debug)]", "app::format!()"]
    assert [each for each in others if reads_nothing_else(each)] == []
