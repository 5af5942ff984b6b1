"""Strict decoding of a call's arguments, which reports every issue at once."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeVar, get_args, get_origin

from msgspec.structs import replace

from rust_ai_native.supervisor.errors import InvalidArguments, Issue
from rust_ai_native.supervisor.tools.fields import (
    RULES_FOR_FILES,
    TEXT_BYTES,
    Arguments,
    Parameter,
    Place,
    Violation,
    parameters_of,
)

A = TypeVar("A", bound=Arguments)

REPEATED = "\ud800repeated"
"""What the transport puts in place of a key's values when it was given twice. No valid text holds a lone surrogate."""

# Gemini CLI adds this to calls without being asked.
_IGNORED = frozenset({"wait_for_previous"})
_JSON_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}


def decode(arguments: type[A], given: object, place: Place) -> A:
    """The arguments, or `InvalidArguments`."""
    values, issues = examine(parameters_of(arguments), given, place)
    if issues:
        raise InvalidArguments(issues)
    return construct(arguments, values)


def construct(arguments: type[A], values: Mapping[str, Any]) -> A:
    """Apply the rules over several fields to values that are each good."""
    args = arguments(**values)
    if issues := list(args.issues()):
        raise InvalidArguments(issues)
    return args


def examine(parameters: Sequence[Parameter], given: object, place: Place) -> tuple[dict[str, Any], list[Issue]]:
    """The good values by attribute, and the issues with the rest."""
    if not isinstance(given, dict):
        violation = _wrong_type(dict, given)
        return {}, [
            Issue(scope="form", rule=violation.rule, message=violation.message, parameters=violation.parameters)
        ]
    values: dict[str, Any] = {}
    issues: list[Issue] = []
    guards_first = sorted(parameters, key=lambda parameter: not parameter.field.guard)
    for parameter in guards_first:
        value, found = _decode_field(parameter, given, place)
        if found and parameter.field.guard:
            return {}, found
        issues += found
        if value is not None:
            values[parameter.attribute] = value
    known = {name for parameter in parameters for name in (parameter.name, *parameter.field.aliases)} | _IGNORED
    issues += [_unknown_key(key, parameters) for key in given if key not in known]
    return values, issues


def _unknown_key(key: str, parameters: Sequence[Parameter]) -> Issue:
    names = [parameter.name for parameter in parameters]
    message = f"no such argument; the known ones are {', '.join(names)}"
    shown = key[:100].encode(errors="replace").decode()
    return Issue(scope="field", rule="unknown", message=message, field=shown, label=shown, parameters={"known": names})


def _decode_field(parameter: Parameter, given: Mapping[str, Any], place: Place) -> tuple[Any, list[Issue]]:
    """One argument's value, or `None` if it has none, and its issues."""
    spellings = [name for name in (parameter.name, *parameter.field.aliases) if given.get(name) is not None]
    if not spellings:
        if parameter.required:
            return None, [_issue(parameter, Violation("required", "is required"))]
        return None, []
    if len(spellings) > 1:
        message = f"is given as {' and '.join(spellings)}; use one spelling"
        return None, [_issue(parameter, Violation("one_spelling", message, {"spellings": spellings}))]
    value = given[spellings[0]]
    if parameter.field.normalise and value != REPEATED:
        value = parameter.field.normalise(value)
    if get_origin(parameter.kind) is not list:
        return _decode_value(parameter, parameter.kind, value, place, None)
    if violation := _check_type_and_limits(parameter, list, value):
        return None, [_issue(parameter, violation)]
    (kind,) = get_args(parameter.kind)
    elements = [_decode_value(parameter, kind, element, place, index) for index, element in enumerate(value)]
    return [element for element, _ in elements], [issue for _, found in elements for issue in found]


def _decode_value(
    parameter: Parameter, kind: Any, value: Any, place: Place, index: int | None
) -> tuple[Any, list[Issue]]:
    """A whole argument, or with `index` one element of a list."""
    nested = isinstance(kind, type) and issubclass(kind, Arguments)
    if kind is int and type(value) is float and value.is_integer():
        value = int(value)  # JSON Schema counts 2.0 as an integer.
    if violation := _check_type_and_limits(parameter, dict if nested else kind, value):
        return None, [_issue(parameter, violation, index)]
    if nested:
        values, issues = examine(parameters_of(kind), value, place)
        if issues:
            return None, [_as_issue_of_outer_field(parameter, index, issue) for issue in issues]
        value = kind(**values)
    if not RULES_FOR_FILES.isdisjoint(parameter.field.rules):
        value = place.from_start(value)
    issues = []
    for rule in parameter.field.rules:
        verdict = rule(value, place)
        if isinstance(verdict, Violation):
            issues.append(_issue(parameter, verdict, index))
        elif verdict is False:
            issues.append(Issue(scope="form", rule=rule.__name__, message=f"the rule {rule.__name__} refuses them"))
    return value, issues


def _check_type_and_limits(parameter: Parameter, kind: Any, value: Any) -> Violation | None:
    field = parameter.field
    if value == REPEATED:
        return Violation("repeated", "is given more than once")
    if get_origin(kind) is Literal:
        choices = list(get_args(kind))
        if type(value) is not type(choices[0]):
            return _wrong_type(type(choices[0]), value)
        message = f"must be one of {', '.join(map(str, choices))}"
        return None if value in choices else Violation("one_of", message, {"choices": choices})
    if type(value) is not kind:
        return _wrong_type(kind, value)
    limits = {"minimum": field.minimum, "maximum": field.maximum}
    if kind is int and not field.minimum <= value <= field.maximum:
        return Violation("range", f"must be from {field.minimum} to {field.maximum}", limits)
    if kind is list and not field.minimum <= len(value) <= field.maximum:
        return Violation("length", f"must have from {field.minimum} to {field.maximum} elements", limits)
    return _check_text(value, field.max_bytes) if kind is str else None


def _check_text(value: str, limit: int) -> Violation | None:
    try:
        size = len(value.encode())
    except UnicodeEncodeError:
        return Violation("unicode", "is not valid Unicode: it holds a lone surrogate")
    if size > limit:
        return Violation(
            "max_bytes", f"is {size} bytes, over the limit of {limit}", {"max_bytes": limit, "bytes": size}
        )
    if limit <= TEXT_BYTES and "\0" in value:
        return Violation("no_nul", "must not hold a NUL character")
    return None


def _wrong_type(kind: type, value: object) -> Violation:
    expected, found = _JSON_TYPES[kind], _JSON_TYPES.get(type(value), "null")
    return Violation("type", f"must be of type {expected}, not {found}", {"expected": expected, "found": found})


def _issue(parameter: Parameter, violation: Violation, index: int | None = None) -> Issue:
    return Issue(
        scope="field" if index is None else "element",
        rule=violation.rule,
        message=violation.message,
        field=parameter.name,
        label=parameter.label,
        index=index,
        parameters=violation.parameters,
    )


def _as_issue_of_outer_field(parameter: Parameter, index: int | None, inner: Issue) -> Issue:
    """An issue with a key of a nested object, told as one of the field that holds the object."""
    if inner.field is None:
        return inner
    outer = _issue(parameter, Violation(inner.rule, f"`{inner.field}` {inner.message}"), index)
    return replace(outer, parameters={"key": inner.field, **inner.parameters})
