"""Where the file of a module lives, by rustc's rules. Paths are strings, and nothing here looks at the disk.

Every file has a *module folder*, in which rustc looks for the modules that it declares. For `src/a.rs` that is `src/a`.
For a crate's root, a `mod.rs`, and a file that `#[path]` or `include!` names, it is the folder that holds the file.
Each inline module around a `mod` line adds one more folder.
"""

import posixpath
from collections.abc import Sequence

FOLDER_OWNERS = ("mod.rs", "lib.rs", "main.rs")
"""The names of the files whose modules lie beside them."""

Location = tuple[str, str]
"""A file, and its module folder."""


def module_folder(file: str) -> str:
    """Going by its name alone. Whoever knows how the file was reached has the surer answer in its `Location`."""
    folder, _, name = file.rpartition("/")
    return folder if name in FOLDER_OWNERS else file.removesuffix(".rs")


def files_owning(folder: str) -> tuple[str, str]:
    """`a.rs` and `a/mod.rs`: the two files that may be the module whose folder is `a`."""
    return f"{folder}.rs", f"{folder}/mod.rs"


def rival_of(file: str) -> str:
    """`a.rs` for `a/mod.rs`, and the reverse. rustc rejects a module that has both."""
    if file.endswith("/mod.rs"):
        return file.removesuffix("/mod.rs") + ".rs"
    return file.removesuffix(".rs") + "/mod.rs"


def default_locations(parent_folder: str, inline: Sequence[str], name: str) -> list[Location]:
    """Where `mod name;` may lead, from inside the `inline` modules of a file with `parent_folder`."""
    folder = posixpath.normpath(posixpath.join(parent_folder, *inline, name)) if inline else f"{parent_folder}/{name}"
    beside, inside = files_owning(folder)
    return [(beside, folder), (inside, folder)]


def explicit_location(parent_file: str, parent_folder: str, inline: Sequence[str], path: str) -> Location:
    """Where `#[path]` leads. An `include!` leads there too, and counts as being in no inline module."""
    start = posixpath.join(parent_folder, *inline) if inline else posixpath.dirname(parent_file)
    return location_of(posixpath.join(start, path))


def location_of(path: str) -> Location:
    """That of a file which is named by its path, and not by a module's name."""
    file = posixpath.normpath(path)
    return file, posixpath.dirname(file)
