"""Undoing what git and Python did to the user's environment on the way to us, once, before any child inherits it."""

import os
from contextlib import suppress
from pathlib import Path

from rust_ai_native.supervisor import system

GIT_REPOSITORY_VARIABLES = (
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NO_REPLACE_OBJECTS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
)
"""What git itself clears before it enters another repository, and the quarantine of a push.

That is `git rev-parse --local-env-vars`, less the two that carry settings such as `safe.directory`.
"""


def restore_users_environment() -> None:
    _forget_git_hook()
    _forget_coerced_locale()


def _forget_git_hook() -> None:
    """In a hook these variables turn every git command, in any folder, on the repository that is being committed to."""
    work_tree = os.environ.get("GIT_WORK_TREE")
    if work_tree and not os.path.exists(f"{work_tree}/.git"):
        return  # Nothing else leads from this tree to its repository.
    for name in GIT_REPOSITORY_VARIABLES:
        os.environ.pop(name, None)


def _forget_coerced_locale() -> None:
    """Without a locale, Python exports an `LC_CTYPE` of its own (PEP 538). Only Linux keeps what we were given."""
    if not system.USES_LINUX or "LC_CTYPE" not in os.environ:
        return
    with suppress(OSError):
        given = Path("/proc/self/environ").read_bytes().split(b"\0")
        del os.environ["LC_CTYPE"]
        for name, _, value in (entry.partition(b"=") for entry in given):
            if name == b"LC_CTYPE":
                os.environb[name] = value
