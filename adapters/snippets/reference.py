"""Which page a topic means: an error code, one of our rules, a lint, a keyword or an item of the standard library."""

import re
from collections import Counter
from difflib import get_close_matches

from rust_ai_native.adapters.conform.pages import explain as explain_rule
from rust_ai_native.adapters.conform.rules import RULES
from rust_ai_native.adapters.project import toolchain
from rust_ai_native.adapters.snippets.compiler import Compiler, Finder
from rust_ai_native.adapters.snippets.lints import Lint, describe, list_lints
from rust_ai_native.adapters.snippets.results import Explained, Kind
from rust_ai_native.adapters.snippets.std.library import Library, full_title, title
from rust_ai_native.adapters.snippets.std.pages import Page
from rust_ai_native.supervisor.tools.call import Call

_NEAREST = 8
_ERROR_CODE = re.compile(r"(?:error\[)?[Ee]?([0-9]{1,4})\]?")
_DECORATION = re.compile(r"(?:::)?<.*?>+|\(.*\)$|^::|^&(?:mut )?")


class _Shelf:
    """What the toolchain says never changes, so each part is read once, when a topic first needs it."""

    def __init__(self, compiler: Compiler) -> None:
        self.compiler = compiler
        self._lints: dict[str, Lint] | None = None

    async def lints(self) -> dict[str, Lint]:
        self._lints = self._lints or await list_lints(self.compiler)
        return self._lints


async def explain(call: Call, topic: str) -> Explained:
    compiler = await call.shared(Finder).compiler()
    topic = _DECORATION.sub("", topic.strip("` \t\r\n")).replace(".", "::")
    if code := _ERROR_CODE.fullmatch(topic):
        return await _error_code(compiler, int(code[1]))
    if text := explain_rule(topic):
        return _found(compiler, "rule", f"conform rule `{topic}`", text)
    lints = await call.shared(_Shelf, compiler).lints()
    name = topic.replace("-", "_")
    if name in lints:
        return await _lint(compiler, lints[name], lints)
    folder = compiler.sysroot / toolchain.STD_SOURCE
    library = await call.in_thread(call.shared, Library, folder) if folder.is_dir() else None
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


async def _error_code(compiler: Compiler, number: int) -> Explained:
    async def text_of(number: int) -> str:
        return (await compiler.ask("rustc", "--explain", f"E{number:04}")).stdout.decode().strip()

    if text := await text_of(number):
        return _found(compiler, "error_code", f"error E{number:04}", text)
    # rustc cannot list its codes, so ask for the neighbours.
    neighbours = [each for each in (number - 1, number + 1) if each > 0 and await text_of(each)]
    return _unknown(compiler, f"no error code E{number:04}", [f"E{each:04}" for each in neighbours])


async def _lint(compiler: Compiler, lint: Lint, lints: dict[str, Lint]) -> Explained:
    kind: Kind = "lint" if lint.level else "lint_group"
    return _found(compiler, kind, f"{kind.replace('_', ' ')} `{lint.name}`", await describe(compiler, lint, lints))


def _page(compiler: Compiler, library: Library, pages: list[Page], others: list[str]) -> Explained:
    page, item = pages[0], pages[0].item
    heading = f"{item.kind} `{title(item)}`, from {item.file.relative_to(library.folder)}:{page.line}"
    count = Counter(title(each.item) for each in pages)
    namesakes = [
        (title if each.item.owner and count[title(each.item)] == 1 else full_title)(each.item) for each in pages
    ]
    also = [*others, *(each for each in dict.fromkeys(namesakes) if each != namesakes[0])]
    return _found(compiler, "keyword" if item.kind == "keyword" else "std_item", heading, page.markdown(), also)


def _nearest(topic: str, names: list[str], library: Library | None) -> list[str]:
    """Those with the same last part, then those that are spelled most alike."""
    items = dict.fromkeys(library.titles() if library else ())
    wanted = "::".join(topic.lower().split("::")[-2:])
    last = wanted.rpartition("::")[2]
    spelled: dict[str, list[str]] = {}
    for name in (*names, *items):
        spelled.setdefault(name.lower() if "::" in wanted else name.lower().rpartition("::")[2], []).append(name)
    same = [name for name in items if name.lower() == last]
    alike = [name for key in get_close_matches(wanted, spelled, 2 * _NEAREST, 0.6) for name in spelled[key]]
    members = [name for name in items if name.lower().endswith(f"::{last}")]
    candidates = list(dict.fromkeys([*same, *alike[: _NEAREST // 2], *members, *alike]))[: 3 * _NEAREST]
    return [name for name in candidates if name not in items or (library and library.find(name))][:_NEAREST]


def _found(compiler: Compiler, kind: Kind, heading: str, text: str, also: list[str] | None = None) -> Explained:
    return Explained(
        status="green",
        verdict=f"{heading} [{compiler.version}]",
        compiler=compiler.version,
        kind=kind,
        text=text,
        nearest=(also or [])[:_NEAREST],
    )


def _unknown(compiler: Compiler, verdict: str, nearest: list[str]) -> Explained:
    return Explained(
        status="red", verdict=f"{verdict} [{compiler.version}]", compiler=compiler.version, nearest=nearest
    )
