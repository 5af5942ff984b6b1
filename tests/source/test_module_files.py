"""Where rustc looks for a module's file."""

import pytest

from rust_ai_native.adapters.source.module_files import default_locations, explicit_location, module_folder, rival_of

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    ("file", "folder"),
    [("src/lib.rs", "src"), ("src/main.rs", "src"), ("src/a/mod.rs", "src/a"), ("src/a.rs", "src/a")],
)
def test_module_folder(file, folder):
    assert module_folder(file) == folder


def test_each_form_of_a_module_is_the_others_rival():
    assert (rival_of("src/a.rs"), rival_of("src/a/mod.rs")) == ("src/a/mod.rs", "src/a.rs")


def test_a_module_is_one_of_two_files_below_the_inline_modules_around_it():
    assert default_locations("src", (), "a") == [("src/a.rs", "src/a"), ("src/a/mod.rs", "src/a")]
    assert default_locations("src/a", ("b",), "c") == [("src/a/b/c.rs", "src/a/b/c"), ("src/a/b/c/mod.rs", "src/a/b/c")]


@pytest.mark.parametrize(
    ("inline", "path", "location"),
    [
        ((), "x.rs", ("src/x.rs", "src")),
        ((), "../shared/x.rs", ("shared/x.rs", "shared")),
        (("b",), "x.rs", ("src/a/b/x.rs", "src/a/b")),
        (("b",), "/elsewhere/x.rs", ("/elsewhere/x.rs", "/elsewhere")),
    ],
)
def test_a_path_starts_beside_its_file_unless_it_is_in_an_inline_module(inline, path, location):
    assert explicit_location("src/a.rs", "src/a", inline, path) == location
