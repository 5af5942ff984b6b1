"""From declared arguments to argparse, and from its namespace back to the values that MCP would have sent."""

import argparse
import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from rust_ai_native.supervisor import VERSION
from rust_ai_native.supervisor.errors import InvalidArguments, Refusal
from rust_ai_native.supervisor.tools.decoding import A, decode
from rust_ai_native.supervisor.tools.fields import Parameter, Place, parameters_of

_OPERAND = "operand:"


class Parser(argparse.ArgumentParser):
    """Flags are long and never abbreviated. Bad usage exits 2."""

    def __init__(self, prog: str, description: str, example: str) -> None:
        super().__init__(
            prog=prog,
            description=description,
            epilog=f"example:\n  {prog} {example}".rstrip(),
            allow_abbrev=False,
            # Given a width, argparse does not import shutil to ask the terminal.
            formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, max_help_position=32, width=110),
        )
        self.add_argument("--version", action="version", version=f"{prog.split()[0]} {VERSION}")

    def declare(self, parameters: Iterable[Parameter], title: str | None = None) -> None:
        group = self.add_argument_group(title) if title else self
        for parameter in parameters:
            is_list = get_origin(parameter.kind) is list
            kind = get_args(parameter.kind)[0] if is_list else parameter.kind
            settings = _value_settings(parameter, kind)
            flags, name = flags_of(parameter), parameter.name
            if parameter.field.positional:
                count = _operand_count(parameter, is_list)
                operand: dict[str, Any] = {"metavar": name.upper(), "nargs": count, **settings}
                group.add_argument(_OPERAND + name, **operand)
            if kind is bool:
                group.add_argument(*flags, dest=name, action="store_const", const=True, help=settings["help"])
            elif flags:
                group.add_argument(*flags, dest=name, action="append" if is_list else "store", **settings)

    def given(self, parameters: Iterable[Parameter], namespace: argparse.Namespace) -> dict[str, Any]:
        """The values by wire name."""
        parameters = list(parameters)
        values = {}
        for parameter in parameters:
            if (value := self._value_of(parameter, namespace)) is not None:
                values[parameter.name] = value
        by_attribute = {parameter.attribute: parameter for parameter in parameters}
        for parameter in parameters:
            other = by_attribute.get(parameter.field.excludes or "")
            if other and parameter.name in values and other.name in values:
                self.error(f"{_shown(parameter)} cannot be used with {_shown(other)}")
            if parameter.field.from_file and parameter.name in values:
                values[parameter.name] = _read(values[parameter.name], parameter.field.max_bytes)
        return values

    def _value_of(self, parameter: Parameter, namespace: argparse.Namespace) -> Any:
        """Whether it came as a flag or as an operand. `None` if it was not given."""
        as_flag = getattr(namespace, parameter.name, None)
        as_operand = getattr(namespace, _OPERAND + parameter.name, None)
        found = [value for value in (as_flag, as_operand) if value is not None and value != []]
        if len(found) > 1:
            self.error(f"{_shown(parameter)} is given both as a flag and as an operand")
        if not found and parameter.required:
            self.error(f"the following arguments are required: {_shown(parameter)}")
        return found[0] if found else None

    def options(self, options: type[A], namespace: argparse.Namespace) -> A:
        """Settings of the program itself, of which a bad value is bad usage."""
        try:
            return decode(options, self.given(parameters_of(options), namespace), Place(Path(), confined=False))
        except InvalidArguments as invalid:
            self.error("; ".join(map(str, invalid.issues)))


def flags_of(parameter: Parameter) -> tuple[str, ...]:
    if parameter.field.flags or parameter.field.positional:
        return parameter.field.flags
    return (f"--{parameter.name.replace('_', '-')}",)


def _value_settings(parameter: Parameter, kind: Any) -> dict[str, Any]:
    """What argparse needs to read and describe one value of type `kind`."""
    doc = parameter.described.replace("%", "%%")
    if get_origin(kind) is Literal:
        return {"help": doc, "type": type(get_args(kind)[0]), "choices": get_args(kind)}
    if parameter.field.from_file:
        metavar = "FILE"
    elif kind is int:
        metavar = "N"
    else:
        metavar = parameter.name.upper()
    return {"help": doc, "type": kind if kind in (str, int) else json.loads, "metavar": metavar}


def _operand_count(parameter: Parameter, is_list: bool) -> str | None:
    """argparse's `nargs`. A required operand is optional to argparse if a flag may give it instead."""
    if is_list:
        return "*"
    return "?" if parameter.field.flags or not parameter.required else None


def _shown(parameter: Parameter) -> str:
    return next(iter(flags_of(parameter)), parameter.name.upper())


def _read(name: str, limit: int) -> str:
    with sys.stdin.buffer if name == "-" else open(name, "rb") as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise Refusal(f"`{name}` is over the limit of {limit} bytes")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise Refusal(f"`{name}` is not UTF-8 ({error.reason} at byte {error.start}); save it as UTF-8") from None
