"""A project as the rules see it: the policy, and the facts of each file that the policy says to scan."""

import os
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from rust_ai_native.adapters.conform.ingest import Ingested, ingest
from rust_ai_native.adapters.conform.policy import Policy
from rust_ai_native.adapters.source import layout
from rust_ai_native.adapters.source.facts import FileFacts, ItemFact, Site
from rust_ai_native.adapters.source.index import SourceIndex
from rust_ai_native.adapters.source.layout import Crate
from rust_ai_native.adapters.source.store import read_file
from rust_ai_native.adapters.source.test_files import test_files, test_files_in_reference
from rust_ai_native.supervisor.tools.call import Call


class ScannedFile(Struct, frozen=True, gc=False):
    path: str
    crate: Crate
    facts: FileFacts
    in_src: bool
    """Under its crate's `src/`, rather than its `tests/`."""

    def is_in(self, crates: Iterable[str]) -> bool:
        return not self.crate.names.isdisjoint(crates)

    @property
    def module(self) -> str:
        return self.crate.module(self.path)

    def symbol(self, name: str) -> str:
        return f"{self.module}::{name}"


class CellItem(NamedTuple):
    file: ScannedFile
    item: ItemFact


class Project:
    """`drafts` stand in for files, saved or not, with `normalised` source. Then only those files are judged."""

    def __init__(self, call: Call, policy: Policy, drafts: Mapping[str, bytes] | None = None) -> None:
        self.call = call
        self.policy = policy
        self.rust = policy.rust
        self.crates = layout.crates(call.root, self.rust.roots, self.rust.skip_dirs)
        self.links: list[str] = []
        self.excluded: list[str] = []
        self._drafts = drafts or {}
        owners = self._files_to_scan()
        index = call.shared(SourceIndex, call.root)
        self.drafted = {path: index.draft(call, path, source) for path, source in self._drafts.items()}
        facts = index.read(call, (path for path in owners if path not in self._drafts)) | self.drafted
        self.scanned = [ScannedFile(path, crate, facts[path], crate.in_src(path)) for path, crate in owners.items()]
        self.files = [file for file in self.scanned if file.facts.parsed]
        self.judged = self.files if drafts is None else [file for file in self.files if file.path in drafts]

    def gated(self) -> list[ScannedFile]:
        """The judged files of gated crates."""
        names = frozenset(self.rust.gated)
        gated = {crate.folder for crate in self.crates if not crate.names.isdisjoint(names)}
        return [file for file in self.judged if file.crate.folder in gated]

    def judged_cells(self) -> list[CellItem]:
        paths = {file.path for file in self.judged}
        return [cell for cell in self.cells if cell.file.path in paths]

    def public_items(self, file: ScannedFile) -> list[ItemFact]:
        """Its `pub` items outside test code."""
        if not file.in_src or file.path in self.test_files:
            return []
        return [item for item in file.facts.items if item.is_pub and not item.in_test]

    def placed(self, file: ScannedFile, site: Site) -> Site:
        """A site as it stands in the project: it is test code if its whole file is.

        One that lies in no function which could carry a deviation gets that of the item around it.
        """
        if site.reason is None and file.facts.tagged:
            holders = ("fn", "const", "static", *(["impl"] if site.name == "impl" else []))
            around = (each for each in file.facts.tagged.items if each.line <= site.line <= each.end_line)
            tags = (tag for item in around if item.kind in holders for tag in item.tags if tag.verb == "deviates")
            site = replace(site, reason=next((tag.reason for tag in tags if (tag.reason or "").strip()), None))
        return replace(site, in_test=True) if file.path in self.test_files else site

    def may_read_env(self, file: ScannedFile) -> bool:
        return file.path in self.env_roots or file.is_in(self.rust.audit_crates)

    def spelled(self, path: str) -> str:
        return layout.relative(self.call.root, path)

    def crate_scanning(self, path: str) -> Crate | None:
        """The crate as part of which a file is scanned, or would be once saved."""
        if any(text in path for text in self.rust.exclude_substrings):
            return None
        return next((crate for crate in reversed(self.crates) if self._would_scan(crate, path)), None)

    def source(self, path: str) -> bytes:
        return self._drafts[path] if path in self._drafts else read_file(self.call.root / path)

    @cached_property
    def cells(self) -> list[CellItem]:
        return [CellItem(file, item) for file in self.files for item in file.facts.items if item.attrs and item.cell]

    @cached_property
    def missing_roots(self) -> list[str]:
        return [entry for entry in self.rust.roots if not os.path.isdir(self.call.root / entry.removesuffix("/*"))]

    @cached_property
    def env_roots(self) -> set[str]:
        return set(map(self.spelled, self.rust.env_roots))

    @cached_property
    def test_folder_files(self) -> dict[str, list[ScannedFile]]:
        """By crate folder, the files below any folder named `tests`, also one inside `src/`."""
        found: dict[str, list[ScannedFile]] = {}
        for file in self.files:
            if "/tests/" in f"/{file.path}":
                found.setdefault(file.crate.folder, []).append(file)
        return found

    @cached_property
    def test_files(self) -> set[str]:
        return test_files({file.path: file.facts for file in self.scanned})

    @cached_property
    def test_files_in_reference(self) -> set[str]:
        return test_files_in_reference({file.path: file.facts for file in self.scanned})

    @cached_property
    def ingested(self) -> Ingested:
        return ingest(self.call, self.policy.sarif_reports)

    def _files_to_scan(self) -> dict[str, Crate]:
        """Each file to scan, in scan order, with its crate."""
        owners = {}
        for entry in self.rust.roots:
            self.call.path(self.spelled(entry.removesuffix("/*")))
        for crate in self.crates:
            layout.require_inside(self.call, crate)
            paths = layout.rust_files(self.call.root, crate, self.rust.skip_dirs, self.links)
            if unsaved := [path for path in self._drafts if path not in paths and self._would_scan(crate, path)]:
                paths = sorted(paths + unsaved, key=lambda path: path.split("/"))
            owners.update(dict.fromkeys(paths, crate))
        for text in self.rust.exclude_substrings:
            self.excluded += (path for path in owners if text in path)
        for path in self.excluded:
            owners.pop(path, None)
        return owners

    def _would_scan(self, crate: Crate, path: str) -> bool:
        part, *below = path.removeprefix(crate.prefix).split("/")
        if not (path.startswith(crate.prefix) and path.endswith(".rs") and part in layout.SCANNED and below):
            return False
        linked = any(f"{path}/".startswith(f"{link}/") for link in self.links)
        return not linked and set(self.rust.skip_dirs).isdisjoint(below[:-1])
