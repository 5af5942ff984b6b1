"""Flags a comment in the middle third of a file under `src/` that starts with one of `invariant_comment_markers`.

Files shorter than `invariant_comment_min_file_lines`, and test code, are left alone.

Why: readers take in the start and the end of a file, and skim the middle.

Fix: move the comment and its code to the first or last third, or split the file.

Key: the marker, and the comment's number among all those of the file that have it.
"""

from collections.abc import Iterator

from rust_ai_native.adapters.conform.project import Project
from rust_ai_native.adapters.conform.rule import SURFACE, Hit, Ordinals, rule
from rust_ai_native.adapters.source.facts import MARKERS, Comment, covers


@rule("invariant-comment-position", SURFACE)
def check(project: Project) -> Iterator[Hit]:
    markers = project.policy.invariant_comment_markers
    own_markers = [marker for marker in markers if marker and marker not in MARKERS]
    for file in project.judged:
        facts = file.facts
        if not file.in_src or facts.lines < project.policy.invariant_comment_min_file_lines:
            continue
        comments = [comment for comment in facts.comments if comment.marker in markers]
        if own_markers:
            comments += _comments_with(own_markers, project.source(file.path))
        if not comments or file.path in project.test_files:
            continue
        ordinals = Ordinals()
        for comment in comments:
            marker, line = comment.marker, comment.line
            key = ordinals.key(marker, in_reference=comment.in_reference or marker in own_markers)
            if comment.real and facts.lines // 3 < line <= 2 * facts.lines // 3 and not covers(facts.test_spans, line):
                problem = f"the `{marker}` comment on line {line} of {facts.lines} is in the file's middle third"
                fix = "move it to the first or last third, or split the file"
                yield Hit(file.path, line, key, problem, fix, f"InvariantComment({marker})")


def _comments_with(markers: list[str], source: bytes) -> list[Comment]:
    """The cached facts do not depend on the policy, so they know only the usual markers."""
    if not any(marker.encode() in source for marker in markers):
        return []
    from rust_ai_native.adapters.source.comments import marked_comments
    from rust_ai_native.adapters.source.text import MaskedSource

    return marked_comments(MaskedSource(source), markers)
