"""Tags that lead nowhere, and which of them are new.

A tag is bad if it names no unit of the project's own namespace, or if it is a comment that is no valid tag. Those that
were already bad at `HEAD`, or where `base` forked off, do not fail the gate. Only files that differ from that revision
can have made a tag bad, so only their old text is read. The index that was committed is not trusted to be current.

A project with no spec document has no unit that a tag could name, and conform asks for tags all the same. So there a
new tag may name anything.
"""

import os
from collections import Counter
from contextlib import suppress

import msgspec
from msgspec import Struct

from rust_ai_native.adapters.project.checkouts import top_of
from rust_ai_native.adapters.project.paths import SPECMAP_CONFIG, SPECMAP_INDEX
from rust_ai_native.adapters.source.index import SourceIndex
from rust_ai_native.adapters.source.tags.facts import FileTags
from rust_ai_native.adapters.source.tags.uri import SCHEME
from rust_ai_native.adapters.specmap.code import SCHEMA_SUFFIX
from rust_ai_native.adapters.specmap.documents import uris_in
from rust_ai_native.adapters.specmap.index import Edge, Index, ScanMessage
from rust_ai_native.adapters.specmap.scan import Scan
from rust_ai_native.adapters.specmap.stores import SchemaStore
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call


class BadTags(Struct, frozen=True):
    new: list[ScanMessage] = []
    old_comments: list[ScanMessage] = []
    """Old dangling tags are not here, since the index's warnings list those."""
    not_checked: list[str] = []


def find_bad_tags(call: Call, scan: Scan, base: str | None) -> BadTags:
    own = f"{SCHEME}{scan.config.namespace}/"
    dangling = [edge for edge in scan.index.edges if edge.uri.startswith(own) and edge.uri not in scan.specs.known]
    invalid = scan.messages.invalid_tags
    # A `base` is looked up in any case, so that a wrong one is never passed over.
    if not (dangling or invalid or base) or scan.messages.unread:
        return BadTags()
    try:
        before = _earlier_texts(call, base)
    except Refusal:
        if base is not None:
            raise
        why = f"{len(dangling)} tag(s) name no unit, and only git can tell whether they are new"
        return BadTags(invalid, [], [why] if dangling else [])

    tagged = {path: _tags_in(call, path, text) for path, text in before.items()}
    old_tags = Counter(tag.uri for each in tagged.values() for item in each.items for tag in item.tags)
    changed_tags = Counter(edge.uri for edge in dangling if edge.file in before)
    lost_units = _earlier_units(call, scan, before)
    added_tags = changed_tags - old_tags if scan.specs.files else Counter()
    new = [edge for edge in dangling if edge.uri in lost_units or (edge.file in before and edge.uri in added_tags)]

    old_faults = Counter(remark.message for each in tagged.values() for remark in each.invalid_comments)
    added_faults = Counter(each.message for each in invalid if each.file in before) - old_faults
    new_invalid = [each for each in invalid if each.file in before and each.message in added_faults]
    return BadTags([*new_invalid, *map(_described, new)], [each for each in invalid if each not in new_invalid])


def _described(edge: Edge) -> ScanMessage:
    message = f"`{edge.uri}` names no spec unit; correct the tag, or add the anchor to the spec"
    return ScanMessage("dangling-tag", edge.file, edge.line, message)


def _earlier_texts(call: Call, base: str | None) -> dict[str, str]:
    """Of each changed file that can hold a tag or a unit. That of a new file is empty."""
    if top_of(call.root) is None:
        raise Refusal(f"{call.root} is in no git repository, so there is no `{base}` to compare with")
    from rust_ai_native.adapters.project import git

    async def ask_git(call: Call) -> dict[str, str]:
        suffixes = (".rs", SCHEMA_SUFFIX, ".md", ".xml", SPECMAP_CONFIG)
        paths = [path for path in await git.changed_files(call, base) if path.endswith(suffixes)]
        paths += [SPECMAP_INDEX] if SPECMAP_CONFIG in paths else []
        return dict.fromkeys(paths, "") | await git.texts_at(call, await git.fork_point(call, base), paths)

    return git.blocking(call, ask_git)


def _tags_in(call: Call, path: str, text: str) -> FileTags:
    if path.endswith(SCHEMA_SUFFIX):
        return call.shared(SchemaStore, call.root).compute(path, text.encode())
    if path.endswith(".rs") and (SCHEME in text or "@" in text):
        return call.shared(SourceIndex, call.root).compute(path, text.encode()).tagged or FileTags()
    return FileTags()


def _earlier_units(call: Call, scan: Scan, before: dict[str, str]) -> set[str]:
    """The URIs that the changed documents gave. If the policy changed, it may have dropped any that the index had."""
    config = scan.config
    starts = [os.path.normpath(start) for start in (*config.spec_roots, *config.root_spec_docs)]
    uris = set()
    for path, text in before.items():
        is_in_a_root = any(start == "." or f"{path}/".startswith(f"{start}/") for start in starts)
        if is_in_a_root and path.endswith((".md", ".xml")):
            uris |= uris_in(call, config, path, text)
    with suppress(ValueError):
        uris |= {unit.uri for unit in msgspec.json.decode(before.get(SPECMAP_INDEX, ""), type=Index).spec_units}
    return uris
