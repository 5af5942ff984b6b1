"""What was loosened since a revision: an agent can pass any gate by weakening it, so the floor says when it has."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any

import tomli

from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.gates.loosening.results import LooseningOutcome
from rust_ai_native.adapters.project import configuration, paths
from rust_ai_native.adapters.project.git import changed_files, fork_point, texts_at
from rust_ai_native.adapters.project.paths import SETTINGS
from rust_ai_native.adapters.source.tokens import search
from rust_ai_native.supervisor.text import decoded
from rust_ai_native.supervisor.tools.call import Call

Document = Mapping[str, Any]
Allowances = Callable[[Document], Iterator[str]]
"""What a file lets pass. One that the file did not have before is a loosening."""

_LISTED_OF_A_NEW_FILE = 3
_ESCAPE = re.compile(r"\b(?:allow|expect)\((?P<lints>[^)]*)|(?:^|[(,])(?P<word>ignore|rustfmt::skip|deviates)\b")


async def check_loosening(call: Call, base: str | None, selection: Selection | None = None) -> LooseningOutcome:
    changed = await changed_files(call, base)
    watched = [path for path in changed if (path.endswith(".rs") and not path.startswith("target/")) or _reader(path)]
    before = await texts_at(call, await fork_point(call, base), [*watched, paths.CONFORM_POLICY]) if watched else {}
    loosened = await call.in_thread(_compare, call, watched, before)
    note = f"{len(loosened) or 'no'} loosening(s) since {base or 'HEAD'}"
    return LooseningOutcome("red" if loosened else "green", note, loosened)


def _compare(call: Call, watched: list[str], before: dict[str, str]) -> list[str]:
    now = {}
    for path in watched:
        with suppress(FileNotFoundError, IsADirectoryError):
            if call.place.holds(path):
                now[path] = decoded((call.root / path).read_bytes())
    loosened = []
    for path in watched:
        if not (reader := _reader(path)):
            continue
        if path not in now and path in before and path in (paths.CONFORM_POLICY, paths.SPECMAP_CONFIG):
            loosened.append(f"{path}: deleted")
        elif path in now:
            # A gate that was not set up before cannot have been loosened, though a new policy can disable others.
            new_gate = path not in before and path in (paths.CONFORM_POLICY, paths.SPECMAP_CONFIG)
            if path == paths.CONFORM_BASELINE and paths.CONFORM_POLICY not in before:
                continue
            found = _grown(path, reader, before.get(path), now[path])
            found = [each for each in found if not new_gate or each.startswith("disabled step")]
            if path not in before and len(found) > _LISTED_OF_A_NEW_FILE:
                found = [f"new, with {len(found)} entries"]
            loosened += [f"{path}: {each}" for each in found]
    sources = [path for path in watched if path.endswith(".rs")]
    return loosened + _new_escapes(sources, before, now)


def _grown(path: str, reader: Allowances, before: str | None, now: str) -> list[str]:
    """A file that does not parse is the business of the gate that reads it."""
    load = json.loads if path.endswith(".json") else tomli.loads
    try:
        old, new = load(before) if before else {}, load(now)
        return [*(Counter(reader(new)) - Counter(reader(old))).elements(), *_shrunk(path, old, new)]
    except (ValueError, TypeError, AttributeError, KeyError):
        return []


def _new_escapes(sources: list[str], before: dict[str, str], now: dict[str, str]) -> list[str]:
    """An attribute that only moved between files is not new."""
    grown, moved = [], Counter[str]()
    for path in sources:
        old, new = Counter(_escapes(before.get(path, ""))), Counter(_escapes(now.get(path, "")))
        grown += [(path, escape) for escape in (new - old).elements()]
        moved += old - new if path not in now or any(other not in before for other in now) else Counter()
    found = []
    for path, escape in grown:
        moved[escape] -= 1
        if moved[escape] < 0:
            found.append(f"{path}: new {escape}")
    return found


def _escapes(source: str) -> Iterator[str]:
    for attribute in search.attributes(source):
        body = "".join(token for token in attribute.tokens if '"' not in token)
        for found in _ESCAPE.finditer(body):
            if found["word"]:
                yield "#[spec(deviates)]" if found["word"] == "deviates" else f"#[{found['word']}]"
            else:
                yield from (f"#[allow({lint})]" for lint in found["lints"].split(",") if lint and "=" not in lint)


def _conform_policy(policy: Document) -> Iterator[str]:
    rust = policy.get("rust", {})
    yield from (f"disabled step {each['step']}" for each in rust.get("floor_disable", []))
    yield from (f"exempt crate {each['unit']}" for each in rust.get("exempt", []))
    for key in ("audit_crates", "env_roots", "skip_dirs", "exclude_substrings"):
        yield from (f"{key} has {each}" for each in rust.get(key, []) if each != "/generated/")


def _specmap_config(config: Document) -> Iterator[str]:
    yield from (f"exempt crate {each}" for each in config.get("exempt", []))
    yield from (f"dispositioned {each['symbol']}" for each in config.get("dispositioned", []))
    yield from (f"spec_exclude has {each}" for each in config.get("spec_exclude", []))


def _settings(settings: Document) -> Iterator[str]:
    build = settings.get("build", {})
    yield from (f"excluded package {each}" for each in build.get("exclude", []))
    lints = " ".join(build.get("clippy_args", ["-D warnings"]))
    yield from (f"clippy allows {each}" for each in re.findall(r"(?:-A|--allow|--cap-lints)[ =]?(\S+)", lints))
    if not re.search(r"(-D|--deny)[ =]?warnings", lints):
        yield "clippy no longer denies warnings"


def _manifest(manifest: Document) -> Iterator[str]:
    for tool, lints in (manifest.get("lints", {}) | manifest.get("workspace", {}).get("lints", {})).items():
        levels = lints.items() if isinstance(lints, dict) else ()
        yield from (f"lint {tool}::{name} is allowed" for name, level in levels if "allow" in str(level))
    for table in (
        manifest.get("package", {}),
        manifest.get("lib", {}),
        *manifest.get("bin", []),
        *manifest.get("test", []),
    ):
        yield from (f"{key} = false" for key in ("test", "doctest", "autotests") if table.get(key) is False)


def _nextest(config: Document) -> Iterator[str]:
    for name, profile in config.get("profile", {}).items():
        yield from (
            f"profile {name} has {key} = {profile[key]}" for key in ("default-filter", "retries") if key in profile
        )


def _shrunk(path: str, old: Document, new: Document) -> Iterator[str]:
    """The settings that are looser for being smaller, or larger."""
    if path == paths.CONFORM_POLICY:
        if (limit := new.get("max_file_lines", 600)) > old.get("max_file_lines", 600):
            yield f"max_file_lines raised to {limit}"
        old, new = old.get("rust", {}), new.get("rust", {})
    elif path == SETTINGS:
        old, new = old.get("build", {}), new.get("build", {})
    for key in ("roots", "gated", "gated_pub_doctest", "scan_roots", *(["features"] if path == SETTINGS else [])):
        yield from (f"{key} lost {each}" for each in old.get(key, []) if each not in new.get(key, []))


_READERS: dict[str, Allowances] = {
    paths.CONFORM_POLICY: _conform_policy,
    paths.SPECMAP_CONFIG: _specmap_config,
    paths.CONFORM_BASELINE: lambda baseline: (f"frozen {each}" for each in baseline.get("findings", [])),
    paths.CLIPPY_BASELINE: lambda baseline: (
        f"accepted {each}" for each in Counter[str](baseline.get("warnings")).elements()
    ),
    paths.TESTS_BASELINE: lambda baseline: (
        f"{each['status']} {each['test']}" for each in baseline.get("entries", []) if each["status"] != "passing"
    ),
    SETTINGS: _settings,
    configuration.NEXTEST: _nextest,
}


def _reader(path: str) -> Allowances | None:
    return (
        _manifest if path.rpartition("/")[2] == "Cargo.toml" and not path.startswith("target/") else _READERS.get(path)
    )
