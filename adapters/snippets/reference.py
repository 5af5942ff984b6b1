"""Which page a topic means: an error code, one of our rules, a lint, a keyword or an item of the standard library."""

import re
from collections import Counter
from difflib import get_close_matches

from rust_ai_native.adapters.conform.pages import explain as explain_rule
from rust_ai_native.adapters.conform.rules import RULES
from rust_ai_native.adapters.project import toolchain
from rust_ai_native.adapters.snippets.compiler import CompilerFinder, SnippetCompiler
from rust_ai_native.adapters.snippets.lints import Lint, describe, list_lints
from rust_ai_native.adapters.snippets.results import Explained, Kind
from rust_ai_native.adapters.snippets.std.library import StdLibrary, full_title, title
from rust_ai_native.adapters.snippets.std.pages import Page
from rust_ai_native.supervisor.tools.call import Call

_NEAREST = 8
_ERROR_CODE = re.compile(r"(?:error\[)?[Ee]?([0-9]{1,4})\]?")
# What people type around a name: generics, call arguments, a leading `::` or `&`.
_DECORATION = re.compile(r"(?:::)?<.*?>+|\(.*\)$|^::|^&(?:mut )?")


class _LintCache:
    """A toolchain's lints never change, so they are listed once, when a topic first needs them."""

    def __init__(self, compiler: SnippetCompiler) -> None:
        self.compiler = compiler
        self._lints: dict[str, Lint] | None = None

    async def lints(self) -> dict[str, Lint]:
        self._lints = self._lints or await list_lints(self.compiler)
        return self._lints


async def explain(call: Call, topic: str) -> Explained:
    compiler = await call.shared(CompilerFinder).compiler()
    topic = _DECORATION.sub("", topic.strip("` \t\r\n")).replace(".", "::")
    if code := _ERROR_CODE.fullmatch(topic):
        return await _error_code(compiler, f"E{int(code[1]):04}")
    if text := explain_rule(topic):
        return _found(compiler, "rule", f"conform rule `{topic}`", text)
    lints = await call.shared(_LintCache, compiler).lints()
    name = topic.replace("-", "_")
    if name in lints:
        return await _lint(compiler, lints[name], lints)
    folder = compiler.sysroot / toolchain.STD_SOURCE
    library = await call.in_thread(call.shared, StdLibrary, folder) if folder.is_dir() else None
    # Many of clippy's lints are named after what they flag, such as `panic`; unprefixed, that thing is meant.
    clippy = lints.get(f"clippy::{name}")
    if library and (pages := await call.in_thread(library.find, topic)):
        return _page(compiler, library, pages, [clippy.name] if clippy else [])
    if clippy:
        return await _lint(compiler, clippy, lints)
    if topic.startswith("clippy::") and not compiler.has("clippy-driver"):
        raise toolchain.missing("cargo-clippy")
    nearest = await call.in_thread(_nearest, topic, [*RULES, *lints], library)
    unread = "" if library else "; keywords and the standard library need `rustup component add rust-src`"
    return _unknown(compiler, f"no topic `{topic}`{unread}", nearest)


async def _error_code(compiler: SnippetCompiler, code: str) -> Explained:
    if text := (await compiler.ask("rustc", "--explain", code)).stdout.decode().strip():
        return _found(compiler, "error_code", f"error {code}", text)
    return _unknown(compiler, f"no error code {code}", [])


async def _lint(compiler: SnippetCompiler, lint: Lint, lints: dict[str, Lint]) -> Explained:
    kind: Kind = "lint" if lint.level else "lint_group"
    return _found(compiler, kind, f"{kind.replace('_', ' ')} `{lint.name}`", await describe(compiler, lint, lints))


def _page(compiler: SnippetCompiler, library: StdLibrary, pages: list[Page], see_also: list[str]) -> Explained:
    """The first of `pages`, which names the others as further topics."""
    page, item = pages[0], pages[0].item
    heading = f"{item.kind} `{title(item)}`, from {item.file.relative_to(library.folder)}:{page.line}"
    _, *other_topics = dict.fromkeys(_distinct_topics(pages))
    kind: Kind = "keyword" if item.kind == "keyword" else "std_item"
    return _found(compiler, kind, heading, page.markdown(), [*see_also, *other_topics])


def _distinct_topics(pages: list[Page]) -> list[str]:
    """A topic for each page: `Type::method` where that tells it from the others, or else its whole path."""
    count = Counter(title(page.item) for page in pages)
    items = [page.item for page in pages]
    return [title(item) if item.owner and count[title(item)] == 1 else full_title(item) for item in items]


def _nearest(topic: str, names: list[str], library: StdLibrary | None) -> list[str]:
    """Suggestions for an unknown topic, from `names` and the library: the same last segment, or a similar spelling."""
    items = dict.fromkeys(library.titles() if library else ())
    wanted = "::".join(topic.lower().split("::")[-2:])
    last = wanted.rpartition("::")[2]
    same = [name for name in items if name.lower() == last]
    members = [name for name in items if name.lower().endswith(f"::{last}")]
    similar = _spelled_like(wanted, [*names, *items])
    candidates = list(dict.fromkeys([*same, *similar[: _NEAREST // 2], *members, *similar]))

    def has_a_page(name: str) -> bool:
        return name not in items or bool(library and library.find(name))

    # Telling whether an item is public takes reading its file, so only the best candidates are tried.
    return list(filter(has_a_page, candidates[: 3 * _NEAREST]))[:_NEAREST]


def _spelled_like(wanted: str, names: list[str]) -> list[str]:
    """The closest first. A `wanted` without a path is compared with the last segment of each name."""
    by_spelling: dict[str, list[str]] = {}
    for name in names:
        spelling = name.lower() if "::" in wanted else name.lower().rpartition("::")[2]
        by_spelling.setdefault(spelling, []).append(name)
    closest = get_close_matches(wanted, by_spelling, n=2 * _NEAREST, cutoff=0.6)
    return [name for spelling in closest for name in by_spelling[spelling]]


def _found(compiler: SnippetCompiler, kind: Kind, heading: str, text: str, also: list[str] | None = None) -> Explained:
    return Explained(
        status="green",
        verdict=f"{heading} [{compiler.version}]",
        compiler=compiler.version,
        kind=kind,
        text=text,
        nearest=(also or [])[:_NEAREST],
    )


def _unknown(compiler: SnippetCompiler, verdict: str, nearest: list[str]) -> Explained:
    return Explained(
        status="red", verdict=f"{verdict} [{compiler.version}]", compiler=compiler.version, nearest=nearest
    )
