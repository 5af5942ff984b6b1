"""Finding and reading a repository's workflows. What each came to is kept until its content changes."""

import os
from collections import Counter
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.project import configuration
from rust_ai_native.adapters.project.cargo_config import CargoConfig
from rust_ai_native.adapters.project.changes import digest_of_content
from rust_ai_native.adapters.project.checkouts import top_of
from rust_ai_native.adapters.project.walk import list_folder
from rust_ai_native.adapters.workflows.machine import this_system
from rust_ai_native.adapters.workflows.model import MOST_BYTES, Context, Job, Unreadable
from rust_ai_native.supervisor.stored import Stored

_FOLDER = ".github/workflows"
_OTHER_SYSTEMS = (
    ".gitlab-ci.yml", ".circleci/config.yml", ".travis.yml", ".cirrus.yml", "azure-pipelines.yml", "appveyor.yml",
    ".appveyor.yml", "Jenkinsfile", ".buildkite", ".woodpecker", ".woodpecker.yml", ".drone.yml", ".builds",
    "bitbucket-pipelines.yml", ".forgejo/workflows", ".gitea/workflows",
)  # fmt: skip


class Workflows(Struct):
    jobs: list[Job] = []
    """One whose name another workflow has too is called `FILE:JOB`."""
    unread: list[str] = []
    """Files, each with the line and the cause if it is a workflow."""


def read_workflows(root: Path) -> Workflows:
    """It blocks."""
    top = top_of(root) or root
    found = Workflows(unread=[name for name in _OTHER_SYSTEMS if os.path.exists(top / name)])
    names = sorted(name for name in list_folder(f"{top}/{_FOLDER}") if name.endswith((".yml", ".yaml")))
    if not names:
        return found
    context = _context(root, top)
    read = {os.fsencode(name).decode(errors="replace"): _read(root, top, name, context) for name in names}
    uses = Counter(job.name for each in read.values() for job in each.jobs)
    for name, each in read.items():
        found.unread += [f"{_FOLDER}/{name}:{problem}" for problem in each.unread]
        for job in each.jobs:
            job.name = job.name if uses[job.name] == 1 else f"{name}:{job.name}"
            found.jobs.append(job)
    return found


def _context(root: Path, top: Path) -> Context:
    aliases: dict[str, list[str]] = {}
    for setting in CargoConfig(root).under("alias"):
        aliases.setdefault(setting.key[-1], []).append(str(setting.value))
    aliases = {name: words[0].split() if len(words) == 1 else words for name, words in aliases.items()}
    pins = any(map(os.path.exists, configuration.at_and_above(root, configuration.TOOLCHAIN)))
    return Context(os.path.relpath(root, top), this_system(), aliases, pins)


def _read(root: Path, top: Path, name: str, context: Context) -> Workflows:
    path = top / _FOLDER / name
    if not path.is_file() or not path.resolve().is_relative_to(top.resolve()):
        return Workflows(unread=["1: it is not a file of the repository"])
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except OSError as error:
        return Workflows(unread=[f"1: {error.strerror}"])
    stored = Stored(root, "workflows", name, Workflows, version=repr((digest_of_content(content), context)))
    if (read := stored.load()) is None:
        from rust_ai_native.adapters.workflows.jobs import read_jobs

        try:
            read = Workflows(read_jobs(content, context))
        except Unreadable as problem:
            read = Workflows(unread=[str(problem)])
        stored.save(read)
    return read
