"""Comparing two versions of a settings file, key by key. A change counts unless a rule knows it to be harmless."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from rust_ai_native.adapters.gates.loosening.lint_levels import LEVELS, UNSET

Rule = Callable[[Any, Any], bool | list[str]]
"""Takes a key's old and new value, `None` where it is absent. Gives whether the change is harmless, or its faults."""
Rules = Mapping[str, Rule]
"""By dotted key, which covers all below it. `*` stands for any one part, `a|b` for either. The first match decides."""

_LINT_FLAGS = {"-A": "allow", "-W": "warn", "-D": "deny", "-F": "forbid", "--force-warn": "allow"}
_TAKES_A_VALUE = (*_LINT_FLAGS, *(f"--{name}" for name in LEVELS), "-C", "-Z", "-L", "-l", "--cfg", "--cap-lints")
_HARMLESS_FLAG = re.compile(
    r"-C (link-args?=(-fuse-ld=\w+|/STACK:\d+)|target-cpu|debuginfo|split-debuginfo|force-frame-pointers|codegen-units)"
)


def loosened_keys(old: Any, new: Any, rules: Rules, path: tuple[str, ...] = ()) -> Iterator[str]:
    if old == new:
        return
    if all(isinstance(value, dict) or value is None for value in (old, new)):
        old, new = old or {}, new or {}
        for key in {**old, **new}:
            yield from loosened_keys(old.get(key), new.get(key), rules, (*path, key))
        return
    rule = next((rule for pattern, rule in rules.items() if _matches(pattern, path)), None)
    verdict = rule(old, new) if rule else False
    if isinstance(verdict, list):
        yield from verdict
    elif not verdict:
        key = ".".join(path)
        if new is None:
            yield f"`{key}` was removed"
        else:
            # A variable's value can be a secret.
            yield f"`{key}` changed" if "env" in path else f"`{key}` is now {_shown(new)}"


def harmless(old: Any, new: Any) -> bool:
    return True


def counts(old: Any, new: Any) -> bool:
    return False


def turned_on(old: Any, new: Any) -> bool:
    return new is True


def turned_off(old: Any, new: Any) -> bool:
    return not new


def lowered(old: Any, new: Any) -> bool:
    return isinstance(old, int) and isinstance(new, int) and new <= old


def grown(old: Any, new: Any) -> bool:
    return all(each in as_list(new) for each in as_list(old))


def shrunk(old: Any, new: Any) -> bool:
    return grown(new, old)


def later_version(old: Any, new: Any) -> bool:
    """Clippy keeps quiet about what an earlier version could not do better."""
    numbers = [re.fullmatch(r"(?:nightly-)?(\d+(?:[.-]\d+)*)", str(value)) for value in (old, new)]
    if not (numbers[0] and numbers[1]):
        return False
    was, now = ([int(part) for part in re.split(r"[.-]", found[1])] for found in numbers if found)
    return now >= was[: len(now)]


def entries_added(label: str, field: str | None = None) -> Rule:
    """For a list that loosens as it grows. `field` names the entries, if they are tables."""

    def names(value: Any) -> list[Any]:
        return [each.get(field) if field and isinstance(each, dict) else each for each in as_list(value)]

    def rule(old: Any, new: Any) -> list[str]:
        known = set(map(str, names(old)))
        return [f"{label} {name}" for name in names(new) if str(name) not in known]

    return rule


def entries_lost(key: str) -> Rule:
    return lambda old, new: entries_added(f"{key} lost")(new, old)


def weaker_flags(old: Any, new: Any) -> list[str]:
    """For rustc's, rustdoc's or clippy's flags, given as a list or a string."""
    (old_levels, old_others), (new_levels, new_others) = _read_flags(old), _read_flags(new)
    found = []
    for lint in {**old_levels, **new_levels}:
        level = new_levels.get(lint, UNSET)
        if level < old_levels.get(lint, UNSET):
            found.append(f"allows {lint}" if level == 0 else f"no longer denies {lint}")
    found += [f"has `{flag}`" for flag in new_others if flag not in old_others]
    return found + [f"lost `{flag}`" for flag in old_others if flag not in new_others and "--cap-lints" not in flag]


def as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]


def _read_flags(value: Any) -> tuple[dict[str, int], list[str]]:
    """The level that they give each lint, and those of the others that can matter."""
    words = iter(" ".join(map(str, as_list(value))).split())
    levels, others = {}, []
    for word in words:
        name, _, argument = word.partition("=") if word.startswith("--") else (word[:2], "", word[2:])
        if name in _TAKES_A_VALUE and not argument:
            argument = next(words, "")
        level = _LINT_FLAGS.get(name, name.removeprefix("--"))
        if level in LEVELS:
            levels[argument.replace("-", "_")] = LEVELS[level]
        elif not _HARMLESS_FLAG.match(flag := f"{name} {argument}" if name in _TAKES_A_VALUE else word):
            others.append(flag)
    return levels, others


def _matches(pattern: str, path: tuple[str, ...]) -> bool:
    parts = pattern.split(".")
    pairs = zip(parts, path, strict=False)
    return len(parts) <= len(path) and all(part == "*" or key in part.split("|") for part, key in pairs)


def _shown(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= 60 else f"{text[:57]}..."
