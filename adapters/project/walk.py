"""The one walk of folders. Paths are plain strings: a large tree has thousands, and every call lists them."""

import os
from collections.abc import Callable, Iterator
from typing import Literal

from msgspec import Struct

Kind = Literal["file", "folder", "link"]
Listing = dict[str, Kind]
"""A folder's names, in order. Pipes, sockets and devices are left out."""


class Node(Struct, frozen=True, gc=False):
    path: str
    name: str
    kind: Kind


def list_folder(folder: str) -> Listing:
    """Empty if there is no such folder."""
    try:
        with os.scandir(folder) as scan:
            entries = sorted(scan, key=lambda entry: entry.name)
    except (FileNotFoundError, NotADirectoryError):
        return {}
    listing: Listing = {}
    for entry in entries:
        if entry.is_symlink():
            listing[entry.name] = "link"
        elif entry.is_dir():
            listing[entry.name] = "folder"
        elif entry.is_file():
            listing[entry.name] = "file"
    return listing


def walk(
    start: str, enters: Callable[[Node], bool] = lambda folder: True, lister: Callable[[str], Listing] = list_folder
) -> Iterator[Node]:
    """All below `start`, depth first and in name order, less the folders that `enters` declines.

    `start` may be a symlink. Those below it are given, and not followed.
    """
    for name, kind in lister(start).items():
        node = Node(f"{start}/{name}", name, kind)
        if kind != "folder":
            yield node
        elif enters(node):
            yield node
            yield from walk(node.path, enters, lister)


def files_at(path: str) -> list[str]:
    """The file at `path`, or all the files and links in the folder there."""
    if os.path.isdir(path):
        return [node.path for node in walk(path) if node.kind != "folder"]
    return [path] if os.path.lexists(path) else []
